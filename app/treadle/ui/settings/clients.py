"""The named clients, with their grants and open instances."""

from datetime import UTC, datetime
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from treadle.ui import wording
from treadle.ui.kit.controls import SMALL, Button, ElidedLabel, Tone, restyle
from treadle.ui.kit.entries import Entries, Entry
from treadle.ui.kit.layouts import STRETCH, clear, column, row
from treadle.ui.link import EngineLink, Follower
from treadle.ui.narrative.wording import clock
from treadle.ui.overview import Overview
from treadle.ui.settings.page import page
from treadle.ui.sharing import client_sheets
from treadle.ui.sharing.wording import grant_name
from treadle_engine.contracts import operations
from treadle_engine.contracts.base import PageRequest
from treadle_engine.contracts.clients import Client, ClientState, CloseInstance, Instance

_STATES: dict[ClientState, tuple[str, Tone]] = {
    "active": ("Active", "success"),
    "expired": ("Expired", "warning"),
    "revoked": ("Revoked", "danger"),
}
_GRANTS_NAMED = 8
_EXPIRY_MILLISECONDS = 30_000


def clients_page(link: EngineLink, overview: Overview) -> QWidget:
    clients = ClientList(link, overview)
    add = Button(
        "Add a client…",
        lambda: client_sheets.ask_for_client(link, overview, clients, list(clients.entries)),
    )
    about = (
        "An editor or a script with a secret of its own. It sees only the threads that it is a "
        "member of, and never answers an approval."
    )
    return page("Clients", about, clients, action=add)


class ClientList(Entries[Client]):
    def __init__(self, link: EngineLink, overview: Overview) -> None:
        empty = "None yet. Only you can reach Treadle."
        super().__init__("Clients", lambda: ClientEntry(link, overview, self), empty)
        self._link = link
        self._reader = Follower(link, self, self._read, "clients")
        # The feed says nothing when a secret or an instance runs out.
        expiry = QTimer(self, interval=_EXPIRY_MILLISECONDS)
        expiry.timeout.connect(self._reader.request)
        expiry.start()

    async def _read(self) -> None:
        clients = await self._link.read_all(operations.CLIENT_LIST, PageRequest())
        self.present({client.id: client for client in clients})


class ClientEntry(Entry[Client]):
    _client: Client

    def __init__(self, link: EngineLink, overview: Overview, among: ClientList) -> None:
        super().__init__(link)
        self._overview = overview
        self._among = among
        self._open: list[Instance] = []
        self._revoking = Button("Revoke…", self._revoke, "quiet")
        self._actions = {
            "Grants": Button("Grants…", self._change_grants),
            "New secret": Button("New secret…", self._renew, "quiet"),
            "Revoke": self._revoking,
        }
        for button in self._actions.values():
            self.buttons.addWidget(button)
        self._instances = column(spacing=0)
        self.lines.addLayout(self._instances)

    def present(self, thing: Client) -> None:
        self._client = thing
        state, tone = _STATES[thing.state]
        self.title.setText(thing.name)
        self.state.setText(state)
        restyle(self.state, "tone", tone)
        self.detail.setText(f"{self._grants()}\n{self._facts()}")
        self._revoking.setEnabled(thing.state != "revoked")
        for action, button in self._actions.items():
            button.setAccessibleName(f"{action}: {thing.name}")
        if thing.instances != self._open:
            self._open = thing.instances
            self._list_instances()

    def _grants(self) -> str:
        grants = self._client.grants
        names = [grant_name(each, self._overview) for each in grants[:_GRANTS_NAMED]]
        if rest := len(grants[_GRANTS_NAMED:]):
            names.append(f"{rest:,} more")
        return " · ".join(names) or "No grants"

    def _facts(self) -> str:
        client = self._client
        threads = f"Member of {wording.counted(client.threads, 'thread')}"
        if client.state == "revoked":
            return threads
        if client.expires_at is None:
            return f"{threads} · never expires"
        verb = "expired" if client.state == "expired" else "expires"
        return f"{threads} · {verb} {clock(client.expires_at, datetime.now(UTC))}"

    def _list_instances(self) -> None:
        clear(self._instances)
        for instance in self._open:
            name = instance.label or "An instance"
            since = clock(instance.opened_at, datetime.now(UTC))
            words = ElidedLabel(f"{name}, open since {since}", scale=SMALL)
            close = Button("Close", partial(self._close, instance), "link", name=f"Close: {name}")
            self._instances.addLayout(row(words, close, STRETCH, spacing=4))

    def _close(self, instance: Instance) -> None:
        request = CloseInstance(instance=instance.id)
        self.attempt("Closing…", lambda: self.link.call(operations.INSTANCE_CLOSE, request))

    def _change_grants(self) -> None:
        others = [each for each in self._among.entries if each != self._client.id]
        client_sheets.ask_for_grants(self.link, self._overview, self, self._client, others)

    def _renew(self) -> None:
        client_sheets.ask_to_renew(self.link, self, self._client)

    def _revoke(self) -> None:
        client_sheets.ask_to_revoke(self.link, self, self._client)
