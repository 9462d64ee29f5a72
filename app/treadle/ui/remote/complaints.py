"""Takes back what the window said of a host's absence, once that host is back."""

from PySide6.QtCore import QObject, Signal

from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.link import EngineLink


class Complaints(QObject):
    outdated = Signal(str)
    """A sentence that the link's `failed` carried."""

    def __init__(self, link: EngineLink, parent: QObject) -> None:
        super().__init__(parent)
        self._enrolled = enrolled(link)
        self._standing: dict[str, str] = {}
        """Each sentence with its host. One that has none waits for them all."""
        link.missed_host.connect(self._note)
        self._enrolled.came_back.connect(self._take_back)

    def _note(self, message: str, host: str) -> None:
        self._standing[message] = host

    def _take_back(self, returned: str) -> None:
        all_online = all(
            self._enrolled.hosts[name].state == "online" for name in self._enrolled.others
        )
        for message, host in list(self._standing.items()):
            if host == returned or (all_online and not host):
                del self._standing[message]
                self.outdated.emit(message)
