"""A thread's members: who reads it, sends to it and owns it."""

from PySide6.QtWidgets import QWidget

from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.kit.controls import Button, restyle
from treadle.ui.kit.entries import Entries, Entry
from treadle.ui.kit.layouts import Scroller, row
from treadle.ui.kit.picker import Picker
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.overview import Overview
from treadle.ui.settings.page import Caution
from treadle.ui.sharing.client_sheets import ask_for_client
from treadle.ui.sharing.wording import ROLE_MEANINGS, ROLE_NAMES
from treadle.ui.sharing.writing import ask_for_message
from treadle_engine.contracts import operations
from treadle_engine.contracts.access import ROLES, USER, Role
from treadle_engine.contracts.agents import SHELL_AGENT
from treadle_engine.contracts.base import PageRequest
from treadle_engine.contracts.clients import AddMember, Member, RemoveMember
from treadle_engine.contracts.mail import name_of
from treadle_engine.contracts.threads import ShowThread, Thread

_ABOUT = "Members read this thread through the API. Approvals stay yours alone."
_TALLEST = 260


class MembersSheet(CarefulSheet):
    def __init__(
        self, link: EngineLink, overview: Overview, parent: QWidget, thread: Thread
    ) -> None:
        title = f"Members of “{thread.title}”"
        super().__init__(link, parent, title, _ABOUT, dismiss="Close", width=620, snug=True)
        self._thread = thread.id
        self._clients: list[str] = []
        self._members: Entries[Member] = Entries(
            "Members", lambda: _MemberEntry(link, thread.id), "Only you."
        )
        self._client = Picker("Client")
        self._role = _role_picker("Role of the new member")
        self._add: Button = Button("Add", lambda: self.attempt(self._add_member, self._add))
        new = Button(
            "New client…", lambda: ask_for_client(link, overview, self, self._clients), "quiet"
        )
        adding = row(self._client, self._role, self._add, new)
        adding.setStretch(0, 1)
        self._add.setEnabled(False)
        caution = Caution()
        self.body.addWidget(Scroller(self._members, up_to=_TALLEST))
        self.body.addLayout(adding)
        self.body.addWidget(caution)
        caution.say(_risk(thread))
        self._reader = Refresher(link, self, self._read)
        self._reader.request()
        link.changed.connect(self._note_change)

    def _note_change(self, topic: str, subject: str) -> None:
        if topic == "clients" or (topic, subject) == ("thread", self._thread):
            self._reader.request()

    async def _read(self) -> None:
        listed = await self._link.call(operations.MEMBER_LIST, ShowThread(thread=self._thread))
        clients = await self._link.read_all(operations.CLIENT_LIST, PageRequest())
        members = {each.member: each for each in listed.items}
        self._members.present(members)
        self._clients = [each.id for each in clients]
        free = {
            each.id: each.name
            for each in clients
            if each.state == "active" and each.id not in members
        }
        self._client.offer(free or {"": "No other client"}, self._client.value)
        for control in (self._client, self._role, self._add):
            control.setEnabled(bool(free))

    async def _add_member(self) -> None:
        request = AddMember(thread=self._thread, member=self._client.value, role=_role(self._role))
        await self._link.call(operations.MEMBER_ADD, request)
        self._reader.request()


class _MemberEntry(Entry[Member]):
    _member: Member

    def __init__(self, link: EngineLink, thread_id: str) -> None:
        super().__init__(link)
        self._thread = thread_id
        self._role = _role_picker("Role")
        self._role.chosen.connect(lambda: self.attempt("Saving…", self._change_role))
        self._controls = {
            "Write to": Button("Write…", self._write, "quiet"),
            "Remove": Button("Remove", lambda: self.attempt("Removing…", self._remove), "quiet"),
            "Role of": self._role,
        }
        for control in self._controls.values():
            self.buttons.addWidget(control)
        restyle(self.state, "tone", "warning")

    def present(self, thing: Member) -> None:
        self._member = thing
        is_user, name = thing.member == USER.id, name_of(thing.member)
        self.title.setText("You" if is_user else name)
        self.state.setText("" if thing.state == "active" else thing.state.capitalize())
        self.detail.setText("You may do everything." if is_user else ROLE_MEANINGS[thing.role])
        self._role.show_value(thing.role)
        for action, control in self._controls.items():
            control.setAccessibleName(f"{action} {name}")
            control.setVisible(not is_user)

    def _write(self) -> None:
        ask_for_message(self.link, self, self._thread, self._member.member)

    async def _change_role(self) -> None:
        request = AddMember(thread=self._thread, member=self._member.member, role=_role(self._role))
        self._role.show_value(self._member.role)
        await self.link.call(operations.MEMBER_ADD, request)

    async def _remove(self) -> None:
        request = RemoveMember(thread=self._thread, member=self._member.member)
        await self.link.call(operations.MEMBER_REMOVE, request)


def _role_picker(name: str) -> Picker:
    picker = Picker(name)
    picker.offer({role: ROLE_NAMES[role] for role in ROLES}, "observer")
    picker.setMinimumWidth(picker.fontMetrics().horizontalAdvance(ROLE_NAMES["participant"]) + 48)
    return picker


def _role(picker: Picker) -> Role:
    return next(role for role in ROLES if role == picker.value)


def _risk(thread: Thread) -> str:
    if thread.authority not in ("edit", "full"):
        return ""
    runs_anything = thread.authority == "full" or thread.agent == SHELL_AGENT
    deed = "run commands as you" if runs_anything else "have files changed"
    return f"With this thread’s authority, a participant or an owner can {deed}, unasked."
