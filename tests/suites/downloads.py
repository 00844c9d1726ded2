"""Fetches the outside suites into a cache folder, without installing anything.

A folder of the cache appears whole or not at all, and names no absolute path. So a cache can be copied to a machine
with no network, where nothing is fetched again.
"""

import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path


def cached(folder: Path, fill: Callable[[Path, Path], None]) -> Path:
    """Returns `folder`, made first if need be by `fill(destination, scratch)`."""
    if not folder.exists():
        print(f"Downloading {folder.name} into {folder.parent}", file=sys.stderr)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            destination = Path(scratch, "unpacked")
            destination.mkdir()
            fill(destination, Path(scratch))
            destination.rename(folder)
    return folder


def debian(folder: Path, packages: Mapping[str, Sequence[str]]) -> Path:
    """Unpacks of each Debian package the files that match its patterns, or all files if it has none."""

    def fill(destination: Path, scratch: Path) -> None:
        # Package lists of our own need no root, and work in a container that has none.
        (scratch / "lists/partial").mkdir(parents=True)
        apt = ["apt-get", "-qq", f"-oDir::State::Lists={scratch}/lists", f"-oDir::Cache={scratch}"]
        apt.append("-oAPT::Sandbox::User=root")
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "download", *packages], cwd=scratch, check=True)
        for package, patterns in packages.items():
            (archive,) = scratch.glob(f"{package}_*.deb")
            with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", archive], stdout=subprocess.PIPE) as files:
                subprocess.run(["tar", "-xC", destination, "--wildcards", *patterns], stdin=files.stdout, check=True)

    return cached(folder, fill)


def python_project(folder: Path, project: str, companions: Sequence[str]) -> Path:
    """Puts a project and its companions in `packages`, for this Python, and its source tree in `source`."""

    def fill(destination: Path, scratch: Path) -> None:
        subprocess.run([sys.executable, "-m", "venv", scratch / "venv"], check=True)
        pip = [str(scratch / "venv/bin/pip"), "--quiet"]
        subprocess.run([*pip, "install", "--target", destination / "packages", project, *companions], check=True)
        name = project.partition("==")[0]
        subprocess.run([*pip, "download", "--no-deps", "--no-binary", name, "--dest", scratch, project], check=True)
        (archive,) = scratch.glob("*.tar.gz")
        with tarfile.open(archive) as source:
            top = source.getnames()[0].partition("/")[0]
        subprocess.run(["tar", "-xzf", archive, "-C", scratch], check=True)
        (scratch / top).rename(destination / "source")

    return cached(folder, fill)
