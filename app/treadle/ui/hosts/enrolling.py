"""The sheets that add a host, change its way and revoke it."""

from functools import partial

from PySide6.QtWidgets import QWidget

from treadle.ui import wording
from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.hosts.revoking import RevokeSheet
from treadle.ui.hosts.way_sheet import WaySheet
from treadle.ui.link import EngineLink
from treadle_engine.contracts import operations
from treadle_engine.contracts.hosts import AddHost, ChangeHost, HostInfo, SshWay


def ask_for_host(link: EngineLink, parent: QWidget) -> None:
    about = "Treadle connects with your own ssh, and remembers which machine answers."
    taken = enrolled(link).usable
    WaySheet(link, parent, "Add a host", about, "Add", partial(_enrol, link), taken=taken).open()


def ask_to_edit(link: EngineLink, parent: QWidget, host: HostInfo) -> None:
    assert host.way
    if host.state == "revoked":
        title, submit = f"Bring back {host.name}", "Bring back"
        about = "Its threads can go on again, if the same machine answers there."
    else:
        title, submit = f"Edit {host.name}", "Save"
        about = "The new way must lead to the same machine. Until it does, the old one stays."
    sheet = WaySheet(link, parent, title, about, submit, partial(_enrol, link))
    sheet.edit(host.name, host.way)
    sheet.open()


def ask_to_revoke(link: EngineLink, parent: QWidget, host: HostInfo) -> None:
    fate = "No project uses it, so Treadle forgets it and the agents set up on it."
    if host.sources:
        fate = "Its threads stay readable, and take no new work until you bring it back."
    about = f"{fate} Its folders and your SSH keys stay as they are."
    revoke = partial(link.call, operations.HOST_REMOVE, ChangeHost(host=host.name))
    RevokeSheet(link, parent, host.name, about, _fate_of_runs(host), revoke).open()


def _fate_of_runs(host: HostInfo) -> str:
    if not host.started_runs:
        return ""
    runs = f"{wording.counted(host.started_runs, 'run')} at work there"
    if host.state == "online":
        return f"This stops {runs}."
    return f"This ends {runs} as interrupted. While it is out of reach, its agents may work on."


async def _enrol(link: EngineLink, name: str, way: SshWay, install: bool) -> None:
    await link.call(operations.HOST_ADD, AddHost(name=name, install=install, **way.model_dump()))
