"""Choosing what a client is granted."""

from functools import partial
from heapq import nlargest

from PySide6.QtWidgets import QWidget

from treadle.ui.kit.controls import SMALL, Button, ElidedLabel, label
from treadle.ui.kit.layouts import clear, column, row
from treadle.ui.kit.picker import Picker
from treadle.ui.kit.switch import Switch
from treadle.ui.overview import Overview
from treadle.ui.settings.page import card
from treadle.ui.sharing.wording import GRANT_MEANINGS, GRANT_NAMES, address_name, grant_name
from treadle.ui.thread_index import last_use
from treadle_engine.contracts.access import ADDRESSED_GRANTS, THREAD_PREFIX, USER, Grant
from treadle_engine.contracts.clients import Granted

# The inbox of an older thread grants its own writers.
_THREADS_OFFERED = 25


class GrantsForm(QWidget):
    def __init__(self, overview: Overview, others: list[str], grants: list[Granted]) -> None:
        """`others` are the addresses of the other clients."""
        super().__init__()
        self._overview = overview
        self._addressed = [each for each in grants if each.address]
        self._switches = {
            grant: Switch(GRANT_NAMES[grant], Granted(grant=grant) in grants)
            for grant in GRANT_MEANINGS
        }
        plain = card(
            *((GRANT_NAMES[each], GRANT_MEANINGS[each], on) for each, on in self._switches.items())
        )
        self._listed = column(spacing=0)
        self._kind = Picker("Kind of grant")
        self._kind.offer({grant: GRANT_NAMES[grant] for grant in ADDRESSED_GRANTS}, "")
        self._address = Picker("Address")
        self._address.offer(self._addresses(others), "")
        self._address.chosen.connect(self._add)
        adding = row(self._kind, self._address)
        adding.setStretch(0, 1)
        adding.setStretch(1, 3)
        about = "Exact addresses. These let it read nothing, and make it no member."
        heading = label(about, "muted", scale=SMALL, wrap=True)
        column(plain, heading, self._listed, adding, on=self)
        self._list()

    @property
    def grants(self) -> list[Granted]:
        plain = [Granted(grant=grant) for grant, on in self._switches.items() if on.isChecked()]
        return plain + self._addressed

    def _addresses(self, others: list[str]) -> dict[str, str]:
        overview = self._overview
        threads = nlargest(_THREADS_OFFERED, overview.threads.values(), key=last_use)
        inboxes = {THREAD_PREFIX + each.id: f"Inbox: {overview.describe(each)}" for each in threads}
        clients = {each: f"Client: {address_name(each, overview)}" for each in others}
        return {"": "Add an address…", USER.id: "You", **clients, **inboxes}

    def _add(self) -> None:
        if address := self._address.value:
            granted = Granted(grant=Grant(self._kind.value), address=address)
            if granted not in self._addressed:
                self._addressed.append(granted)
            self._address.show_value("")
            self._list()

    def _remove(self, granted: Granted) -> None:
        self._addressed.remove(granted)
        self._address.setFocus()
        self._list()

    def _list(self) -> None:
        clear(self._listed)
        for granted in self._addressed:
            name = grant_name(granted, self._overview)
            remove = Button("×", partial(self._remove, granted), "quiet", name=f"Remove: {name}")
            line = row(ElidedLabel(name), remove)
            line.setStretch(0, 1)
            self._listed.addLayout(line)
