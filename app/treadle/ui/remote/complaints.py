"""Takes back what the window said of a host's absence, once that host is back."""

import re

from PySide6.QtCore import QObject, Signal

from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.link import EngineLink
from treadle_engine.contracts.hosts import HostInfo


class Complaints(QObject):
    outdated = Signal(str)
    """A sentence that the link's `failed` carried."""

    def __init__(self, link: EngineLink, parent: QObject) -> None:
        super().__init__(parent)
        self._enrolled = enrolled(link)
        self._standing: set[str] = set()
        link.missed_host.connect(self._note)
        self._enrolled.came_back.connect(self._take_back)

    def _note(self, message: str) -> None:
        self._standing.add(message)

    def _take_back(self) -> None:
        hosts = [self._enrolled.hosts[name] for name in self._enrolled.others]
        for message in list(self._standing):
            # A refusal tells its host only in words. One that names none waits for them all.
            suspects = [host for host in hosts if _is_named(host, message)] or hosts
            if all(host.state == "online" for host in suspects):
                self._standing.remove(message)
                self.outdated.emit(message)


def _is_named(host: HostInfo, message: str) -> bool:
    names = (host.name, host.way.ssh) if host.way else (host.name,)
    return any(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", message) for name in names)
