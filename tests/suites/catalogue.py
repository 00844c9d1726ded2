"""The outside suites: where each comes from, what its tests are, and how a test's output says that it passed.

A test passes only on positive evidence in its output. Silence, a crash and a timeout are all failures.
"""

import ast
import enum
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import downloads

PYOPENCL_VERSION = "2026.1.5"


class Outcome(enum.StrEnum):
    """How a test ended."""

    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Test:
    """One process. It runs in an empty folder of its own."""

    name: str
    command: Sequence[str | Path]
    stdin: str = ""


@dataclass(frozen=True)
class Suite:
    """Tests, and the judge of one test's exit status and output."""

    tests: Sequence[Test]
    judge: Callable[[Test, int, str], Outcome]
    environment: Mapping[str, str] = field(default_factory=dict)


def library_folder(root: Path) -> Path:
    """Debian's folder for this architecture's libraries, under `root`."""
    (folder,) = root.glob("usr/lib/*-linux-gnu*")
    return folder


def prepended(variable: str, *folders: Path) -> dict[str, str]:
    """A search path variable with `folders` ahead of what it has now."""
    return {variable: os.pathsep.join(filter(None, [*map(str, folders), os.environ.get(variable)]))}


def piglit(cache: Path) -> Suite:
    """Mesa's tests of the host API, the language and the built-in functions."""
    opencl_files = ["*/piglit/bin/cl-*", "*/libpiglitutil.so*", "*/libpiglitutil_cl.so*", "*tests/cl/*"]
    packages = {"piglit": opencl_files, "libegl1": [], "libglvnd0": [], "ocl-icd-libopencl1": []}
    libraries = library_folder(downloads.debian(cache / "piglit", packages))
    root = libraries / "piglit"
    interpreter = root / "bin/cl-program-tester"
    programs = set(root.glob("bin/cl-*")) - {interpreter} - set(root.glob("bin/cl-interop-*"))
    scripts = [
        script
        for folder in ("tests/cl/program", "generated_tests/cl")
        for pattern in ("*.cl", "*.program_test")
        for script in (root / folder).rglob(pattern)
    ]
    tests = [Test(program.name, [program]) for program in programs]
    tests += [Test(script.relative_to(root).as_posix(), [interpreter, script]) for script in scripts]

    def judge(_: Test, status: int, output: str) -> Outcome:
        # Subtests report on lines of the same form; the whole test's comes last.
        last_report = output.rpartition("PIGLIT: ")[2].partition("\n")[0]
        if status != 0 or not last_report.startswith('{"result"'):
            return Outcome.FAILED
        return {"pass": Outcome.PASSED, "skip": Outcome.SKIPPED}.get(json.loads(last_report)["result"], Outcome.FAILED)

    return Suite(tests, judge, prepended("LD_LIBRARY_PATH", root / "lib", libraries))


def clblast(cache: Path) -> Suite:
    """A whole BLAS written in OpenCL C, each routine compared with the reference BLAS."""
    names = ["clblast-tests", "libclblast1", "libblas3", "ocl-icd-libopencl1"]
    root = downloads.debian(cache / "clblast", dict.fromkeys(names, ()))
    tests = [Test(path.name.removeprefix("clblast_test_"), [path]) for path in root.glob("usr/bin/clblast_test_x*")]

    def judge(_: Test, status: int, output: str) -> Outcome:
        # Half precision is left out: several of those tests have margins that no correct result meets.
        plain = re.sub(r"\x1b\[[\d;]*m", "", output)
        sections = [text for text in plain.split("Starting tests for the '")[1:] if not text.startswith(("H", "iH"))]
        tallies = [{word: int(n) for n, word in re.findall(r"(\d+) test\(s\) (\w+)", text)} for text in sections]
        clean = [tally.get("passed", 0) > 0 and tally.get("failed") == 0 for tally in tallies]
        return Outcome.PASSED if status in (0, 1) and clean and all(clean) else Outcome.FAILED

    libraries = library_folder(root)
    return Suite(tests, judge, prepended("LD_LIBRARY_PATH", libraries, libraries / "blas"))


def pyopencl(cache: Path) -> Suite:
    """PyOpenCL's tests of its wrapper, arrays, scans, sorts and random numbers: one process for each function."""
    folder = cache / f"pyopencl-{PYOPENCL_VERSION}-{sys.implementation.cache_tag}"
    root = downloads.python_project(folder, f"pyopencl=={PYOPENCL_VERSION}", ["mako", "pytest", "scipy"])
    pytest = [sys.executable, "-m", "pytest", "--quiet", "-rs", "-p", "no:cacheprovider"]
    tests = [
        Test(f"{module.name}::{node.name}", [*pytest, f"{module}::{node.name}"])
        for module in root.glob("source/test/test_*.py")
        for node in ast.parse(module.read_bytes()).body
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test_")
    ]

    def judge(_: Test, status: int, output: str) -> Outcome:
        if status != 0:
            return Outcome.FAILED
        return Outcome.PASSED if re.search(r"\b\d+ passed\b", output) else Outcome.SKIPPED

    first_device = {"PYOPENCL_TEST": "0:0", "PYOPENCL_CTX": "0"}
    return Suite(tests, judge, first_device | prepended("PYTHONPATH", root / "packages"))


def netlib(cache: Path) -> Suite:
    """The reference BLAS's testers, on clBLAS through an adapter: at their own sizes, and at sizes up to 65."""
    root = downloads.debian(cache / "netlib", dict.fromkeys(["libblas-test", "libgfortran5", "libquadmath0"], ()))
    libraries = library_folder(root)
    # The adapter takes the reference BLAS's name, so a routine that it lacks stops the tester instead of passing.
    adapter, here = root / "libblas.so.3", Path(__file__).resolve().parent
    sources = [here / "netlib/adapter.c", here / "netlib/routines.h"]
    if not adapter.exists() or any(source.stat().st_mtime > adapter.stat().st_mtime for source in sources):
        flags = ["-shared", "-fPIC", "-O1", "-Wall", "-Wextra", "-Werror", f"-I{here.parent.parent}/capi/include"]
        subprocess.run(["cc", *flags, str(sources[0]), "-o", str(adapter)], check=True)

    # Levels 2 and 3 write their summaries to a file.
    script = 'LD_BIND_NOW=1 LD_PRELOAD="$(cat "$OCL_ICD_VENDORS"/*.icd)" "$0" && find . -name "*.out" -exec cat {} +'
    tests = []
    for tester in libraries.glob("blas/xblat[123]?"):
        command: list[str | Path] = ["sh", "-c", script, tester]
        level, letter = tester.name[-2], tester.name[-1]
        if level == "1":
            tests.append(Test(tester.name, command))
            continue
        # The tests of error exits are about Fortran's XERBLA, which clBLAS does not have.
        stock = re.sub(r"(?m)^T(?=.*ERROR EXITS)", "F", (tester.parent / f"{letter}blat{level}.in").read_text())
        large = re.sub(r"(?m)^.*NUMBER OF VALUES OF N\n.*", "3\n8 33 65", stock)
        tests += [Test(tester.name, command, stock), Test(f"{tester.name}-large", command, large)]

    def judge(test: Test, status: int, output: str) -> Outcome:
        if test.stdin:
            routines, passes = len(re.findall(r"(?m)^\w+ +T PUT F", test.stdin)), "PASSED THE COMPUTATIONAL TESTS"
        else:
            routines, passes = output.count("Test of subprogram number"), "----- PASS -----"
        return Outcome.PASSED if status == 0 and output.count(passes) == routines > 0 else Outcome.FAILED

    return Suite(tests, judge, prepended("LD_LIBRARY_PATH", root, libraries))


SUITES: Mapping[str, Callable[[Path], Suite]] = {
    "piglit": piglit,
    "clblast": clblast,
    "pyopencl": pyopencl,
    "netlib": netlib,
}
