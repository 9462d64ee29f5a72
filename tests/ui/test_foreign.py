"""Threads that were started elsewhere, and managers, in the sidebar and on their pages."""

import json
import shlex
from contextlib import AsyncExitStack

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QMenu

from tests.support import fake_history
from tests.support.folders import contents_of
from tests.support.foreign_threads import codex_thread, open_in_codex
from tests.support.repositories import make_repository
from treadle.ui.foreign import reading
from treadle.ui.foreign.first_message import Unsent
from treadle.ui.narrative.documents import plain_text
from treadle.ui.saved_state import saved_state
from treadle.ui.sidebar.row import RECENT_THREADS
from treadle_engine.client.data_folder import default_home
from treadle_engine.contracts import operations

ASKED = "Why is the quarterly export slow?"
PROFILE = """It **reads every invoice twice**, once for each currency.

```python
for currency in CURRENCIES:
    rows = list(invoices())
```

<img src="http://127.0.0.1/x.png"> stays text."""
LONG = "\n\n".join(f"Step {number} of the plan takes one query away." for number in range(1, 31))

pytestmark = pytest.mark.usefixtures("codex")


def rows(window):
    return window.bench.sidebar.threads.rows.rows


def press_row(window, title):
    threads = window.bench.sidebar.threads
    [row] = window.until(lambda: [each for each in rows(window) if each.title.startswith(title)])
    centre = threads.visualRect(threads.rows.index_of(row.id)).center()
    window.qtbot.mouseClick(threads.viewport(), Qt.MouseButton.LeftButton, pos=centre)
    return row


def said(origin):
    scroller = origin.history.conversation.scroller
    return "\n".join(plain_text(row.body) for row in scroller.rows)


def test_a_codex_thread_is_listed_read_and_continued(
    window,
    call,
    finish,
    codex,
    ledger,
    ledger_project,
    model_server,
    monkeypatch,
    scripts,
    shots,
    screenshot,
):
    monkeypatch.setattr(reading, "PAGE_MESSAGES", 2)
    scripts |= {ASKED: [{"text": PROFILE}], "Plan it.": [{"text": LONG}]}
    finish(codex_thread(codex, ledger, ASKED, "Plan it."))
    own = call(
        operations.THREAD_NEW,
        project=ledger_project.id,
        agent="shell",
        authority="full",
        title="Own work",
    )
    window.until(lambda: window.row_titles() == ["ledger-api", "Own work"])
    call(operations.AGENT_ENABLE, agent="codex")
    window.until(lambda: window.row_titles()[2:] == ["Started elsewhere"])
    assert window.bench.overview.foreign.listings == {}

    press_row(window, "Started elsewhere")
    assert window.row_titles()[3:] == ["  Asking the agents…"]
    assert press_row(window, ASKED).caption.startswith("Codex · ")
    page = window.bench.visits.page
    conversation = page.origin.history.conversation
    window.until(lambda: "Step 30" in said(page.origin))
    window.see("Started in Codex, which keeps its history.")
    assert "reads every invoice" not in said(page.origin)

    # An older page arrives above, and moves nothing.
    conversation.scroll_by(-10_000)
    before = [(each.layout.row, each.y) for each in conversation.scroller.visible[1:]]
    window.until(lambda: "reads every invoice twice" in said(page.origin))
    assert [(each.layout.row, each.y) for each in conversation.scroller.visible][
        -len(before) :
    ] == before
    conversation.scroll_by(-10_000)
    assert not window.buttons("Show earlier messages")
    window.click("Copy")
    assert QApplication.clipboard().text().startswith("for currency in CURRENCIES:")
    conversation.select_all()
    assert '<img src="http://127.0.0.1/x.png"> stays text.' in conversation.selection.text()
    conversation.selection.clear()

    page.composer.editor.insertPlainText("Note the plan down.")
    shots("foreign-reading")
    window.open_thread(own)
    press_row(window, ASKED)
    assert page.composer.editor.text() == "Note the plan down."

    steps = [*codex.run_command("echo 'One query.' > PLAN.md"), {"text": "Noted.", "gate": "end"}]
    scripts |= {"Note the plan down.": steps, "Thank you.": [{"text": "Gladly."}]}
    window.click("Send")
    [approval] = window.until(lambda: window.dock and window.activity and window.activity.actions)
    stand_in = window.activity.thread
    assert window.bench.page.header.title.text().startswith(ASKED)
    assert window.composer.editor.text() == ""
    window.until(lambda: window.buttons(approval.labels["allow"]))
    assert [row.id for row in rows(window) if row.depth] == [stand_in.id]
    shots("foreign-approval")

    # It needs the user, so a closed group shows it too.
    window.open_thread(own)
    press_row(window, "Started elsewhere")
    window.until(lambda: (rows(window)[-1].id, rows(window)[-1].mark) == (stand_in.id, "needs_you"))
    window.click("Needs you")
    window.see(ASKED)
    screenshot(window.frame, "foreign-needs")
    window.click(approval.title)
    window.click(approval.labels["allow"])
    window.until(lambda: window.buttons("Stop"))
    model_server.open_gate("end")
    window.see("Noted.")
    window.until(lambda: not window.activity.live)
    assert (ledger / "PLAN.md").read_text() == "One query.\n"

    monkeypatch.setattr(reading, "PAGE_MESSAGES", 50)
    window.click("Show the whole conversation")
    window.until(lambda: "Noted." in said(window.bench.page.origin))
    assert ASKED in said(window.bench.page.origin)
    assert not window.bench.page.narrative.isVisible()
    shots("foreign-whole")
    window.send("Thank you.")
    window.see("Gladly.")
    assert window.bench.page.narrative.isVisible()
    assert len(call(operations.RELAY_DELIVERIES, thread=stand_in.id).items) == 2
    window.until(lambda: call(operations.DRAFT_SHOW, thread=stand_in.id).text == "")

    saved_state().sync()
    kept = b"".join(contents_of(default_home()).values())
    assert b"Note the plan down" in kept
    assert b"quarterly" not in kept
    assert b"every invoice" not in kept


def test_a_refused_message_stays_and_goes_along_to_a_fork(
    window, call, finish, codex, ledger, ledger_project, scripts, shots
):
    scripts[ASKED] = [{"text": PROFILE}]
    call(operations.AGENT_ENABLE, agent="codex")
    press_row(window, "Started elsewhere")
    window.until(lambda: window.row_titles()[2:] == ["  None in this folder"])
    session = finish(codex_thread(codex, ledger, ASKED))
    window.qtbot.keyClick(window.bench.sidebar.threads, Qt.Key.Key_Down)
    window.qtbot.keyClick(window.bench.sidebar.threads, Qt.Key.Key_F5)
    press_row(window, ASKED)
    page = window.bench.visits.page
    window.until(lambda: "reads every invoice" in said(page.origin))

    call(operations.AGENT_DISABLE, agent="codex")
    window.click("Refresh")
    window.until(lambda: window.buttons("Enable"))
    shots("foreign-disabled")
    window.click("Enable")
    window.until(lambda: not window.buttons("Enable") and window.buttons("Refresh"))

    other_client = AsyncExitStack()
    finish(other_client.enter_async_context(open_in_codex(codex, session)))
    try:
        page.composer.editor.insertPlainText("Read each invoice once.")
        window.click("Send")
        window.see("Not sent. Your message is still here.")
        assert page.composer.editor.text() == "Read each invoice once."
        assert window.buttons("Retry")
        shots("foreign-blocked")
        window.click("Fork")
        window.until(lambda: window.composer and window.composer.editor.text())
    finally:
        finish(other_client.aclose())
    assert window.composer.editor.text() == "Read each invoice once."
    assert window.bench.open_thread.foreign is None
    press_row(window, ASKED)
    assert page.composer.editor.text() == ""


def test_an_agent_with_no_lock_that_changes_and_holds_too_much(
    window, call, faulty_thread, ledger, tmp_path, shots
):
    state, program = tmp_path / "history.json", tmp_path / "history.sh"
    secret = "ghp_" + "a1B2" * 9
    history = {
        "sessions": [
            {"sessionId": str(number), "cwd": str(ledger), "title": f"Tidy module {number}"}
            for number in range(RECENT_THREADS + 2)
        ],
        "replay": [
            fake_history.chunk("user_message", "Show me the log."),
            fake_history.chunk("agent_message", "A line of the log.\n\n" * 2000),
            fake_history.chunk("user_message", f"Use {secret} to push."),
        ],
    }

    def install(version):
        state.write_text(json.dumps(history | {"version": version}))
        command = shlex.join([*fake_history.COMMAND, str(state)])
        program.write_text(f"#!/bin/sh\n# {version}\nexec {command}\n")
        program.chmod(0o755)

    install("1")
    call(operations.AGENT_ADD, name="other", protocol="acp", command=[str(program)])
    install("1.1")
    press_row(window, "Started elsewhere")
    problems = ["  faulty cannot list threads", "  other changed"]
    window.until(lambda: window.row_titles()[3:] == problems)
    shots("foreign-problems")
    assert press_row(window, "other changed").aside == "Revalidate"
    window.until(lambda: window.row_titles()[-2:] == ["  Show 2 older", problems[0]])
    press_row(window, "Show 2 older")
    assert sum(row.foreign is not None for row in rows(window)) == RECENT_THREADS + 2

    press_row(window, "Tidy module 3")
    page = window.bench.visits.page
    window.until(lambda: "A secret is hidden" in said(page.origin))
    assert "Cut short" in said(page.origin)
    assert secret not in said(page.origin)
    window.see("tell whether it is open there")
    conversation = page.origin.history.conversation
    menu = QMenu(conversation)
    conversation.extend_menu(menu, conversation.visible_rows()[-1].position)
    menu.actions()[-1].trigger()
    assert window.field("Message").toPlainText().endswith("to push.")
    window.front().reject()
    window.settle()
    page.composer.editor.insertPlainText("Go on.")
    window.click("Send")
    window.see("Not sent. Close this thread in the other client")
    shots("foreign-confirm")
    assert len(call(operations.THREAD_LIST).items) == 1
    # It is kept as a draft is, for the window that opens after a crash.
    assert Unsent(window.bench.link, page.locator, page).text == "Go on."
    window.click("It is closed elsewhere")
    window.click("Send")
    window.until(lambda: window.dock and window.activity and window.activity.last)

    window.type("And again.")
    window.click("It is closed")
    window.click("Send")
    window.until(lambda: window.activity.thread.runs == 2)
    call(operations.THREAD_UPDATE, thread=window.activity.thread.id, title="My own name")
    window.until(lambda: "  My own name" in window.row_titles())


def test_a_manager_is_marked_and_its_child_goes_under_it(
    window, call, codex, ledger, scripts, screenshot
):
    make_repository(ledger)
    project = call(operations.PROJECT_ADD, path=str(ledger))
    call(operations.AGENT_ENABLE, agent="codex")
    child = {"thread": "new", "title": "Release notes", "text": "Write the notes for 2.4."}
    scripts["Release 2.4"] = [*codex.call_tool("thread_send", **child), {"text": "Proposed."}]
    window.until(lambda: rows(window))
    window.bench.sidebar.threads.menu_requested.emit(rows(window)[0], QPoint())
    window.choose_from_menu("New manager thread")
    window.wait_for_preflight()
    window.send("Release 2.4")
    [need] = window.until(lambda: window.bench.overview.needs)
    assert need.project == project.id
    window.click("Needs you")
    window.see("Write the notes for 2.4.")
    screenshot(window.frame, "manager-needs")
    window.click(need.title)
    window.click("Allow")
    window.until(lambda: window.row_titles()[1:3] == ["Release 2.4", "  Release notes"])
    assert rows(window)[1].description.startswith("Manager")
    screenshot(window.frame, "manager-sidebar")
