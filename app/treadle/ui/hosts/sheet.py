"""One host, opened from where it stands in the way."""

from PySide6.QtWidgets import QWidget

from treadle.ui.hosts.listing import HostEntry, HostList
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink


def open_host(link: EngineLink, parent: QWidget, name: str) -> HostEntry | None:
    sheet = Sheet(link, parent, "Host", dismiss="Close", width=620, snug=True)
    hosts = HostList(link, only=name)
    sheet.body.addWidget(hosts)
    sheet.open()
    return hosts.findChild(HostEntry)
