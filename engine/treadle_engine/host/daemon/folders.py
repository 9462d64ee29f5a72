"""Where daemons keep their files: beside, and apart from, those of any engine on this machine."""

import hashlib
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock


@dataclass(frozen=True)
class NodeFolder:
    """The files of one node's daemon."""

    home: Path
    path: Path

    @classmethod
    def of(cls, home: Path, node: str) -> Self:
        return cls(home, home / "daemon/nodes" / hashlib.sha256(node.encode()).hexdigest()[:16])

    @classmethod
    def all(cls, home: Path) -> list[Self]:
        return [cls(home, file.parent) for file in sorted(home.glob("daemon/nodes/*/node"))]

    def make(self, node: str) -> None:
        _make_private(self.home)
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (self.path / "node").exists():
            (self.path / "node").write_text(node)

    @property
    def node(self) -> str:
        return (self.path / "node").read_text()

    @property
    def socket(self) -> Path:
        return self.path / "socket"

    @property
    def records(self) -> Path:
        return self.path / "daemon.db"

    @property
    def log(self) -> Path:
        return self.path / "daemon.log"

    @property
    def host(self) -> Path:
        return self.path / "host"

    def life_lock(self, timeout: float) -> FileLock:
        """Held by the daemon until its processes are gone."""
        return FileLock(self.path / "daemon.lock", timeout=timeout)

    def start_lock(self, timeout: float) -> FileLock:
        return FileLock(self.path / "start.lock", timeout=timeout)


def identity_of(home: Path) -> str:
    """Made once, and the same for every node."""
    file = _make_private(home) / "identity"
    with FileLock(file.with_suffix(".lock")):
        if not (file.exists() and file.read_text().strip()):
            file.write_text(uuid.uuid4().hex)
        return file.read_text().strip()


def _make_private(home: Path) -> Path:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (home / "daemon").mkdir(mode=0o700, exist_ok=True)
    return home / "daemon"
