"""The hosts and their states, kept current from the feed."""

from PySide6.QtCore import QObject, Signal

from treadle.ui.link import EngineLink, Follower
from treadle_engine.contracts import operations
from treadle_engine.contracts.base import PageRequest
from treadle_engine.contracts.hosts import HostInfo


class Enrolled(QObject):
    changed = Signal()
    came_back = Signal(str)
    """The name of a host that was not online, and now is."""

    def __init__(self, link: EngineLink) -> None:
        super().__init__(link)
        self.hosts: dict[str, HostInfo] = {}
        """This machine first."""
        self._link = link
        self._reader = Follower(link, self, self.load, "hosts")

    @property
    def usable(self) -> list[str]:
        """Those that are not revoked."""
        return [name for name, host in self.hosts.items() if host.state != "revoked"]

    @property
    def others(self) -> list[str]:
        return [name for name in self.usable if self.hosts[name].way]

    def refresh(self) -> None:
        """For the counts of projects and runs, which change with no word on `hosts`."""
        self._reader.request()

    async def load(self) -> None:
        listed = await self._link.read_all(operations.HOST_LIST, PageRequest())
        if (hosts := {host.name: host for host in listed}) != self.hosts:
            before, self.hosts = self.hosts, hosts
            self.changed.emit()
            for name, host in hosts.items():
                was_online = name in before and before[name].state == "online"
                if host.state == "online" and not was_online:
                    self.came_back.emit(name)


def enrolled(link: EngineLink) -> Enrolled:
    """All the windows of a link share one."""
    return link.findChild(Enrolled) or Enrolled(link)
