"""Runs a test suite that other people wrote against an OpenCL driver.

The run fails if any test does not pass, unless known-failures.toml beside this file says that it will not, and why.
A suite is downloaded on first use, on Debian. To run it with no network, copy the cache folder.
"""

import argparse
import collections
import fnmatch
import os
import re
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from catalogue import SUITES, Outcome, Suite, Test

HERE = Path(__file__).resolve().parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", HERE.parent.parent / "target"))


def parse_slice(text: str) -> slice:
    """Reads K/N: every Nth test, starting with the Kth."""
    part, parts = map(int, text.split("/"))
    if not 1 <= part <= parts:
        raise ValueError(text)
    return slice(part - 1, None, parts)


def parse_arguments() -> argparse.Namespace:
    """Reads the command line."""
    parser = argparse.ArgumentParser(
        prog="scripts/suite", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("pattern", nargs="?", default="", type=re.compile, help="run the tests whose names match")
    parser.add_argument("--slice", default="1/1", type=parse_slice, metavar="K/N", help="of those, every Nth")
    parser.add_argument("--library", default=str(TARGET / "debug/libwgcl_opencl.so"), help="the driver to test")
    parser.add_argument("--cache", default=TARGET / "suites", type=Path, help="where suites and their output are kept")
    parser.add_argument("--jobs", default=len(os.sched_getaffinity(0)), type=int, help="tests to run at once")
    parser.add_argument("--timeout", default=1200, type=int, metavar="SECONDS", help="time allowed for one test")
    parser.add_argument("--list", action="store_true", help="download the suite and name its tests, but run none")
    parser.add_argument("--verbose", action="store_true", help="print a line for each test that passes too")
    return parser.parse_args()


def known_outcomes(suite: str, tests: Sequence[Test]) -> dict[str, Outcome]:
    """The tests that are known not to pass under the current WGCL_PROFILE, and how they end."""
    profile = os.environ.get("WGCL_PROFILE", "none").lower()
    entries = tomllib.loads((HERE / "known-failures.toml").read_text()).get(suite, [])
    known: dict[str, Outcome] = {}
    for entry in entries:
        for pattern in entry["tests"]:
            names = fnmatch.filter([test.name for test in tests], pattern)
            if not names or not entry["reason"]:
                sys.exit(f"known-failures.toml: {pattern} must match a test of {suite}, and have a reason")
            if profile in entry.get("profiles", [profile]):
                known |= dict.fromkeys(names, Outcome(entry["outcome"]))
    return known


def run_test(suite: Suite, test: Test, environment: Mapping[str, str], log: Path, timeout: int) -> Outcome:
    """Runs one test with empty caches, and keeps its output in `log`."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, log.open("wb") as output:
        try:
            status = subprocess.run(
                test.command,
                input=test.stdin.encode(),
                stdout=output,
                stderr=subprocess.STDOUT,
                cwd=folder,
                env={**environment, "XDG_CACHE_HOME": folder},
                timeout=timeout,
                check=False,
            ).returncode
        except subprocess.TimeoutExpired:
            output.write(f"\nStopped after {timeout} seconds\n".encode())
            return Outcome.FAILED
        if status != 0:
            output.write(f"\nEnded with status {status}\n".encode())
    return suite.judge(test, status, log.read_text(errors="replace"))


def main() -> int:
    """Returns the exit status."""
    arguments = parse_arguments()
    # A bare name, such as libpocl.so.2, is for the dynamic linker to find.
    library = arguments.library
    if os.sep in library and not arguments.list:
        library = Path(library).resolve()
        if not library.exists():
            sys.exit(f"{library} does not exist: run `cargo build`, or name a driver with --library")

    cache = arguments.cache.resolve()
    suite = SUITES[arguments.suite](cache)
    known = known_outcomes(arguments.suite, suite.tests)
    matching = [test for test in suite.tests if arguments.pattern.search(test.name)]
    tests = sorted(matching, key=lambda test: test.name)[arguments.slice]
    if not tests:
        sys.exit(f"no test of {arguments.suite} matches {arguments.pattern.pattern}")
    if arguments.list:
        print(*(test.name for test in tests), sep="\n")
        return 0

    logs = cache / "logs" / arguments.suite
    regressions = []
    with tempfile.TemporaryDirectory() as vendors, ThreadPoolExecutor(arguments.jobs) as pool:
        Path(vendors, "driver.icd").write_text(f"{library}\n")
        environment = {**os.environ, **suite.environment, "OCL_ICD_VENDORS": vendors}

        def run(test: Test) -> Outcome:
            start = time.monotonic()
            outcome = run_test(suite, test, environment, logs / f"{test.name}.log", arguments.timeout)
            expected = known.get(test.name, Outcome.PASSED)
            if outcome not in (expected, Outcome.PASSED):
                regressions.append(test.name)
            if arguments.verbose or not outcome == expected == Outcome.PASSED:
                remark = "as expected" if outcome == expected else f"but is listed as {expected}"
                remark = f", {remark}" if test.name in known else ""
                sys.stdout.write(f"{test.name} {outcome} in {time.monotonic() - start:.1f} s{remark}\n")
                sys.stdout.flush()
            return outcome

        counts = collections.Counter(pool.map(run, tests))

    tally = ", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome)
    print(f"{arguments.suite}: {tally}; {len(regressions)} not expected. Each test's output is in {logs}")
    return 1 if regressions else 0


if __name__ == "__main__":
    sys.exit(main())
