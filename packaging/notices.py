"""The licence notice of each part of the build. A part without one stops the build."""

import platform
import re
import subprocess
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from contents import STANDARD_LIBRARY, BuildError

_COMMON = Path("/usr/share/common-licenses")
_KEPT = Path(__file__).with_name("licences")
_PREFACE = """\
Licence notices

Treadle comes with the libraries below. These are their terms, and not Treadle's own.
Where a library lists the parts that are compiled into it, that list is in its folder
_internal/NAME.dist-info/sboms.
"""
_QT = """\
Qt and Qt for Python are copyright (C) The Qt Company Ltd. and other contributors. They are used
under the GNU Lesser General Public License, version 3, unmodified. You may replace them: they are
the shared libraries in _internal/PySide6 and _internal/shiboken6.

Qt's source:            https://download.qt.io/archive/qt/{series}/{version}/single/
Qt for Python's source: https://download.qt.io/official_releases/QtForPython/pyside6/
Others' code within Qt: https://doc.qt.io/qt-{series}/licenses-used-in-qt.html
"""
_RULE = "=" * 100


class Notice(NamedTuple):
    title: str
    text: str


def of_python() -> Notice:
    return _notice(f"Python {platform.python_version()}", [STANDARD_LIBRARY / "LICENSE.txt"])


def of_distribution(distribution: metadata.Distribution) -> Notice:
    version = distribution.version
    title = f"{distribution.name} {version}"
    # These two come with no licence text.
    if distribution.name in ("PySide6_Essentials", "shiboken6"):
        about = _QT.format(version=version, series=".".join(version.split(".")[:2]))
        return _notice(title, [_COMMON / "LGPL-3"], about)
    texts = [
        Path(file.locate())
        for file in distribution.files or ()
        if file.parts[0].endswith(".dist-info")
        and re.match(r"LICEN[CS]E|COPYING|NOTICE|AUTHORS", file.name, re.IGNORECASE)
    ]
    return _notice(title, texts)


def of_icu(library: str) -> Notice:
    """Qt brings it along, without its notice."""
    version = library.rpartition(".")[2]
    return _notice(f"ICU {version}", [_KEPT / f"icu-{version}.txt"])


def of_system_library(library: Path) -> Notice:
    # dpkg knows some files of /usr/lib by their older place in /lib.
    found = _dpkg("--search", "*" + str(library).removeprefix("/usr"))
    if not found:
        raise BuildError(f"{library} has no licence notice, as no Debian package owns it.")
    package = found.partition(": ")[0]
    title = _dpkg("--show", "--showformat=${Package} ${Version}", package)
    return _notice(title, [Path("/usr/share/doc", package.partition(":")[0], "copyright")])


def as_text(notices: Iterable[Notice]) -> str:
    ordered = sorted(set(notices), key=lambda notice: notice.title.lower())
    # The LGPL is a supplement to the GPL, and Debian's notices point to files that users may lack.
    cited = re.findall(rf"{_COMMON}/([\w.-]*\w)", "".join(notice.text for notice in ordered))
    ordered += [
        _notice(f"The text of {name}", [_COMMON / name]) for name in sorted({*cited, "GPL-3"})
    ]
    index = "".join(f"  {notice.title}\n" for notice in ordered)
    bodies = [f"{_RULE}\n{notice.title}\n{_RULE}\n\n{notice.text}" for notice in ordered]
    return "\n".join([_PREFACE, index, *bodies])


def _notice(title: str, texts: list[Path], *preface: str) -> Notice:
    if not texts or not all(path.is_file() for path in texts):
        looked = ", ".join(map(str, texts)) or "its .dist-info folder"
        raise BuildError(f"{title} has no licence notice in {looked}.")
    return Notice(title, "\n".join([*preface, *(path.read_text("utf-8") for path in texts)]))


def _dpkg(*arguments: str) -> str:
    return subprocess.run(["dpkg-query", *arguments], capture_output=True, text=True).stdout
