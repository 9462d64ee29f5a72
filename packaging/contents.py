"""What goes into the build: whole libraries, less the parts that are named here."""

import re
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

CHECKOUT = Path(__file__).resolve().parent.parent
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
EXTENSIONS = "python{}.{}/lib-dynload".format(*sys.version_info)
OWN_PACKAGES = ("app/treadle", "engine/treadle_engine", "resources/treadle_resources")

_UNUSED_STANDARD_MODULES = """
    site-packages dist-packages config-* test ensurepip venv distutils lib2to3 idlelib tkinter
    turtle* pydoc_data unittest curses dbm xmlrpc wsgiref __phello__ sitecustomize
    _test* _xx* xx* _ctypes_test _tkinter _curses* _dbm _gdbm readline nis _crypt ossaudiodev
    _bz2 _lzma _uuid
"""
_UNUSED_FILES = """
    *.pyi *.pyx *.pxd *.pxi *.c *.h *.hash *.lib */py.typed */__pycache__/* ../*
    *.dist-info/RECORD *.dist-info/direct_url.json *.spdx *.spdx.json
    PIL/_imagingft.* PIL/_imagingtk.* PIL/_imagingcms.* jsonschema/tests/* jsonschema/benchmarks/*
    sqlalchemy/testing/* sqlalchemy/orm/* sqlalchemy/ext/* sqlalchemy/dialects/[!_s]*
    shiboken6/lib/*
"""
# Of Qt it is the other way round. The libraries that these need are found from them.
_QT_FILES = """
    PySide6/__init__.py PySide6/_config.py PySide6/support/__init__.py PySide6/support/deprecated.py
    */platforms/libqxcb.so */platforms/libqwayland.so */platformthemes/*
    */platforminputcontexts/libcompose* */platforminputcontexts/libibus*
    */wayland-decoration-client/* */libxdg-shell.so */libqt-plugin-wayland-egl.so
    */iconengines/libqsvgicon.so */imageformats/libqsvg.so */imageformats/libqjpeg.so
"""


class BuildError(Exception):
    pass


@dataclass(frozen=True)
class Package:
    """An installed distribution. Its files are keyed by their place in the build."""

    distribution: metadata.Distribution
    files: dict[str, Path]
    libraries: dict[str, Path]
    """Its native libraries, which go in only if something needs them."""


def own_files() -> dict[str, Path]:
    """With their sources, which are what Treadle installs on a host."""
    files = {
        path.relative_to((CHECKOUT / package).parent).as_posix(): path
        for package in OWN_PACKAGES
        for path in (CHECKOUT / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    installed = _installed_files(metadata.distribution("treadle"))
    return files | {name: path for name, path in installed.items() if name.endswith("/METADATA")}


def standard_library() -> dict[str, Path]:
    def used(folder: Path) -> Iterator[Path]:
        for path in folder.iterdir():
            if not _matches(path.name.partition(".")[0], _UNUSED_STANDARD_MODULES):
                yield path

    modules = {
        file.relative_to(STANDARD_LIBRARY).as_posix(): file
        for path in used(STANDARD_LIBRARY)
        for file in (path.rglob("*.py") if path.is_dir() else [path])
        if file.suffix == ".py"
    }
    extensions = used(Path(sysconfig.get_config_var("DESTSHARED")))
    return modules | {f"{EXTENSIONS}/{path.name}": path for path in extensions}


def packages() -> list[Package]:
    """All that Treadle requires, directly or not."""
    sources = "".join(path.read_text() for path in (CHECKOUT / "app").rglob("*.py"))
    modules = set(re.findall(r"PySide6(?:\.| import )(Qt\w+)", sources))
    qt_files = " ".join([_QT_FILES, *(f"PySide6/{module}.abi3.so" for module in modules)])

    found = []
    for distribution in _required():
        files, libraries = {}, {}
        for name, path in _installed_files(distribution).items():
            if re.fullmatch(r"lib.+\.so(\.\d+)+", path.name):
                libraries[name] = path
            elif not name.startswith("PySide6/") or _matches(name, qt_files):
                files[name] = path
        found.append(Package(distribution, files, libraries))
    return found


def _required() -> list[metadata.Distribution]:
    found: dict[str, metadata.Distribution] = {}
    waiting = [Requirement("treadle")]
    seen = set(waiting)
    while waiting:
        wanted = waiting.pop()
        distribution = metadata.distribution(wanted.name)
        found[distribution.name.lower()] = distribution
        for requirement in set(map(Requirement, distribution.requires or ())) - seen:
            marker, extras = requirement.marker, ["", *wanted.extras]
            if not marker or any(marker.evaluate({"extra": extra}) for extra in extras):
                seen.add(requirement)
                waiting.append(requirement)
    return [found[name] for name in sorted(found) if name != "treadle"]


def _installed_files(distribution: metadata.Distribution) -> dict[str, Path]:
    return {
        file.as_posix(): Path(file.locate())
        for file in distribution.files or ()
        if not _matches(file.as_posix(), _UNUSED_FILES)
    }


def _matches(name: str, patterns: str) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns.split())
