"""Make FOLDER/treadle, a build for Linux that needs no Python. Run it on Debian or Ubuntu."""

import argparse
import os
import platform
import py_compile
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from importlib.util import cache_from_source
from pathlib import Path

import contents
import notices
from contents import BuildError
from native import Needs

NOTICES = "NOTICES.txt"


class Bundle:
    """The build's folder, in which each file that is not Treadle's own has a notice."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.inside = folder / "_internal"
        self.notices: dict[Path, notices.Notice | None] = {}

    def add(self, files: dict[str, Path], notice: notices.Notice | None) -> None:
        for name, source in files.items():
            target = self.inside / name
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, target)
            self.notices[target] = notice
            if name.endswith(".py"):
                self.notices[_compile(target, name)] = notice

    def binaries(self) -> list[Path]:
        return [self.folder / "treadle", *self.inside.rglob("*.so"), *self.inside.glob("*.so.*")]

    def write_notices(self) -> None:
        for path in self.folder.rglob("*"):
            if path.is_file() and path.resolve() not in self.notices:
                raise BuildError(f"{path.relative_to(self.folder)} has no licence notice.")
        text = notices.as_text(filter(None, self.notices.values()))
        (self.folder / NOTICES).write_text(text, encoding="utf-8")


def _compile(source: Path, name: str) -> Path:
    """The source stays: Treadle sends its own to hosts, and pydantic reads that of models."""
    # Unchecked, as unpacking may change a file's time, and the folder may be read-only.
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    cached = cache_from_source(str(source))
    py_compile.compile(str(source), cached, name, doraise=True, invalidation_mode=unchecked)
    return Path(cached)


def _launcher_with_python(work: Path) -> Bundle:
    spec = Path(__file__).with_name("treadle.spec")
    options = [f"--workpath={work / 'work'}", f"--distpath={work}"]
    quietly = os.environ | {"PYI_LOG_LEVEL": "ERROR"}
    subprocess.run([sys.executable, "-m", "PyInstaller", *options, spec], env=quietly, check=True)
    bundle, python = Bundle(work / "treadle"), notices.of_python()
    launcher = notices.of_distribution(metadata.distribution("pyinstaller"))
    bundle.notices[bundle.folder / "treadle"] = launcher
    bundle.add(contents.standard_library(), python)
    (library,) = bundle.inside.glob("libpython*")
    bundle.notices |= dict.fromkeys([library, bundle.inside / "base_library.zip"], python)
    extensions = (bundle.inside / contents.EXTENSIONS).iterdir()
    subprocess.run(["strip", "--strip-debug", library, *extensions], check=True)
    return bundle


def _add_packages(bundle: Bundle) -> Needs:
    packages = contents.packages()
    for package in packages:
        bundle.add(package.files, notices.of_distribution(package.distribution))

    offered = {path: (name, each) for each in packages for name, path in each.libraries.items()}
    needs = Needs(bundle.binaries(), {path.name: path for path in offered})
    for library, path in needs.bundled.items():
        if path not in offered:
            bundle.add({library: path}, notices.of_system_library(path))
            continue
        name, package = offered[path]
        if library.startswith("libicu"):
            bundle.add({name: path}, notices.of_icu(library))
        else:
            bundle.add({name: path}, notices.of_distribution(package.distribution))
        # The top folder is searched before the user's library path, which may hold another Qt.
        (bundle.inside / library).symlink_to(name)
    # Loaded through such a link, Qt would look for its plugins in the wrong place.
    settings = bundle.folder / "qt.conf"
    settings.write_text("[Paths]\nPrefix = _internal/PySide6/Qt\n")
    bundle.notices[settings] = None
    return needs


def build(destination: Path) -> Needs:
    """An earlier build is replaced only by a whole one."""
    if destination.exists() and not (destination / NOTICES).is_file():
        raise BuildError(f"{destination} is in the way, and is no earlier build.")
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent) as work:
        bundle = _launcher_with_python(Path(work))
        bundle.add(contents.own_files(), None)
        needs = _add_packages(bundle)
        bundle.write_notices()
        if destination.exists():
            destination.rename(Path(work) / "earlier")
        bundle.folder.rename(destination)
    return needs


def archive(folder: Path) -> Path:
    path = folder.with_name(
        f"treadle-{metadata.version('treadle')}-linux-{platform.machine()}.tar.gz"
    )
    nobodys = ["--owner=0", "--group=0", "--numeric-owner"]
    subprocess.run(["tar", "-czf", path, *nobodys, "-C", folder.parent, folder.name], check=True)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(prog="packaging/build", description=__doc__)
    parser.add_argument(
        "folder", nargs="?", type=Path, default=contents.CHECKOUT / "dist", help="default: dist"
    )
    parser.add_argument("--archive", action="store_true", help="also pack it as a .tar.gz")
    arguments = parser.parse_args()
    destination = arguments.folder.resolve() / "treadle"
    needs = build(destination)
    print(f"Built {destination}")
    print("It needs glibc {}.{} or newer, and:".format(*needs.oldest_glibc))
    print(*sorted(needs.left_to_system))
    if arguments.archive:
        print(f"Packed {archive(destination)}")


if __name__ == "__main__":
    try:
        main()
    except (BuildError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"packaging/build: {error}")
