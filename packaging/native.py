"""Finds the native libraries that the build's own programs and modules need."""

import re
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from contents import BuildError

# These are left to the user's system, as they must match its drivers, its settings or each other.
# The small libxcb helpers that many desktops lack are not among them.
_SYSTEM = re.compile(
    r"""ld-linux.* | lib(
        c | m | dl | rt | util | pthread | gcc_s | stdc\+\+ | z | zstd
      | EGL | GL | fontconfig | freetype | dbus-1 | xkbcommon(-x11)? | wayland-\w+
      | X11(-xcb)? | xcb(-(randr | render | shape | shm | sync | xfixes | xkb))?
      | g(lib | thread | io | object)-2\.0 | g[td]k.* | pango.* | cairo.* | atk-1\.0 | harfbuzz
    )\.so.*""",
    re.VERBOSE,
)


class Needs:
    """What `binaries` load, directly or not, given the libraries that came with their packages."""

    def __init__(self, binaries: Iterable[Path], on_offer: Mapping[str, Path]) -> None:
        self.bundled: dict[str, Path] = {}
        self.left_to_system: set[str] = set()
        self.oldest_glibc = (2, 0)
        self._on_offer = on_offer
        for binary in binaries:
            self._follow(binary)

    def _follow(self, binary: Path) -> None:
        headers = subprocess.check_output(["objdump", "--private-headers", binary], text=True)
        for major, minor in re.findall(r"\bGLIBC_(\d+)\.(\d+)", headers):
            self.oldest_glibc = max(self.oldest_glibc, (int(major), int(minor)))
        for name in re.findall(r"NEEDED +(\S+)", headers):
            if _SYSTEM.fullmatch(name):
                self.left_to_system.add(name)
            elif name not in self.bundled:
                self.bundled[name] = self._on_offer.get(name) or _installed(name, binary)
                self._follow(self.bundled[name])


def _installed(name: str, needed_by: Path) -> Path:
    listing = subprocess.check_output(["ldd", needed_by], text=True)
    if found := re.search(rf"\s{re.escape(name)} => (/.*) \(0x", listing):
        return Path(found[1]).resolve()
    raise BuildError(f"{needed_by.name} needs {name}, which is not installed.")
