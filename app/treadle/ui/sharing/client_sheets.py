"""The sheets that add a client, change its grants, renew its secret and revoke it."""

from functools import partial

from pydantic import ValidationError
from PySide6.QtWidgets import QApplication, QWidget

from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.kit.controls import SMALL, Button, label, paragraph
from treadle.ui.kit.layouts import Scroller, column, row
from treadle.ui.kit.segments import Segments
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink
from treadle.ui.overview import Overview
from treadle.ui.sharing.grants import GrantsForm
from treadle.ui.theme import theme
from treadle.ui.thread.deleting import ask_to_destroy
from treadle_engine.client.endpoint import TOKEN_VARIABLE
from treadle_engine.contracts import operations
from treadle_engine.contracts.clients import (
    AddClient,
    AuthorisedClient,
    ChangeClient,
    ChangeGrants,
    Client,
    RenewClient,
)
from treadle_engine.contracts.errors import Code, TreadleError

_NAME_CHARS = 64
_NAME_RULE = "A name has letters, digits, dots and dashes, and no spaces."
_DAY = 86400
_LIFETIMES = {0: "Never", _DAY: "In a day", 30 * _DAY: "In 30 days", 365 * _DAY: "In a year"}
_AROUND_THE_GRANTS = 290


def ask_for_client(
    link: EngineLink, overview: Overview, parent: QWidget, others: list[str]
) -> None:
    sheet = Sheet(link, parent, "Add a client", width=560, snug=True)
    name = sheet.add_line("Name", placeholder="my-editor")
    name.setMaxLength(_NAME_CHARS)
    name.textChanged.connect(sheet.problem.hide)
    lifetime = _add_lifetime(sheet)
    form = _add_grants(sheet, GrantsForm(overview, others, []))

    async def add() -> None:
        chosen, ttl_seconds = name.text().strip(), lifetime.value or None
        try:
            request = AddClient(name=chosen, grants=form.grants, ttl_seconds=ttl_seconds)
        except ValidationError:
            raise TreadleError(Code.INVALID, _NAME_RULE) from None
        _show_secret(link, parent, sheet, await link.call(operations.CLIENT_ADD, request))

    sheet.add_submit("Add", add)
    sheet.open()


def ask_for_grants(
    link: EngineLink, overview: Overview, parent: QWidget, client: Client, others: list[str]
) -> None:
    sheet = Sheet(link, parent, f"What {client.name} may do", width=560, snug=True)
    form = _add_grants(sheet, GrantsForm(overview, others, client.grants))

    async def save() -> None:
        if taken := [each for each in client.grants if each not in form.grants]:
            await link.call(operations.CLIENT_UNGRANT, ChangeGrants(client=client.id, grants=taken))
        if given := [each for each in form.grants if each not in client.grants]:
            await link.call(operations.CLIENT_GRANT, ChangeGrants(client=client.id, grants=given))

    sheet.add_submit("Save", save)
    sheet.open()


def ask_to_renew(link: EngineLink, parent: QWidget, client: Client) -> None:
    about = "The old secret stops working. The client keeps its grants and its threads."
    sheet = CarefulSheet(link, parent, f"Give {client.name} a new secret?", about)
    lifetime = _add_lifetime(sheet)

    async def renew() -> None:
        request = RenewClient(client=client.id, ttl_seconds=lifetime.value or None)
        _show_secret(link, parent, sheet, await link.call(operations.CLIENT_RENEW, request))

    sheet.add_submit("Make a new secret", renew)
    sheet.open()


def ask_to_revoke(link: EngineLink, parent: QWidget, client: Client) -> None:
    consequences = [
        "Its secret and its instances stop working at once, and so does any run that it carries.",
        "What it wrote stays in its threads. A new secret lets it back in.",
    ]
    revoke = partial(link.call, operations.CLIENT_REVOKE, ChangeClient(client=client.id))
    ask_to_destroy(link, parent, f"Revoke {client.name}?", consequences, "Revoke", revoke)


def _add_lifetime(sheet: Sheet) -> Segments[int]:
    lifetime = Segments("Its secret expires", _LIFETIMES, 0)
    name = label("Its secret expires", "muted", scale=SMALL)
    sheet.body.addLayout(column(name, lifetime, spacing=4))
    return lifetime


def _add_grants(sheet: Sheet, form: GrantsForm) -> GrantsForm:
    room = sheet.screen().availableSize().height() - _AROUND_THE_GRANTS
    sheet.body.addWidget(Scroller(form, up_to=room))
    return form


def _show_secret(link: EngineLink, parent: QWidget, asked: Sheet, made: AuthorisedClient) -> None:
    asked.accept()
    secret = made.secret or ""
    about = "Copy it now. Treadle keeps only its digest, and cannot show it again."
    title = f"The secret of {made.client.name}"
    sheet = CarefulSheet(link, parent, title, about, dismiss="Done", width=600)
    shown = paragraph(secret)
    shown.setFont(theme().mono_font())
    shown.setAccessibleDescription("Secret")

    def copy_it() -> None:
        QApplication.clipboard().setText(secret)
        copy.setText("Copied")

    copy = Button("Copy", copy_it, "primary")
    line = row(shown, copy)
    line.setStretch(0, 1)
    sheet.body.addLayout(line)
    use = f"With it in {TOKEN_VARIABLE}, the treadle command acts as this client."
    sheet.body.addWidget(paragraph(f"{use} To the API it is a bearer token.", "muted"))
    copy.setFocus()
    sheet.open()
