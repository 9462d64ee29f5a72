"""Relay in the narrative, with Codex proposing and Shell as the other thread."""

import re
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QMenu, QPushButton

from tests.support import model_server as scripted
from tests.support.foreign_threads import codex_thread
from tests.support.repositories import make_repository
from tests.ui.narrative.history import asked, said
from treadle.ui.narrative.accessibility import spoken
from treadle.ui.narrative.documents import plain_text
from treadle.ui.narrative.find_bar import FindBar
from treadle.ui.narrative.proposal_sheet import ProposalSheet
from treadle.ui.overview import Overview
from treadle_engine.contracts import operations

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def scripts(monkeypatch):
    """Each request's steps, kept out of the request so that the screen does not show them."""
    scripts = {}
    history = scripted.history

    def with_scripts(body):
        for text in history(body):
            known = [steps for request, steps in scripts.items() if text and text.endswith(request)]
            yield scripted.script(*known[0]) if known else text

    monkeypatch.setattr(scripted, "history", with_scripts)
    return scripts


@pytest.fixture
def shots(desk, screenshot):
    def shots(name):
        size = desk.size()
        screenshot(desk, f"relay-{name}")
        desk.resize(400, 720)
        screenshot(desk, f"relay-{name}-narrow")
        desk.resize(size)

    return shots


@pytest.fixture(autouse=True)
def overview(codex, desk):
    overview = Overview(desk.link, desk)
    desk.view.other_threads.follow(overview)
    desk.link.spawn(overview.load(), desk)
    desk.until(lambda: overview.projects)


def titled(desk, title, agent="shell", authority="full", **fields):
    desk.call(operations.AGENT_ENABLE, agent=agent)
    fields |= {"title": title, "agent": agent, "authority": authority}
    return desk.call(operations.THREAD_NEW, project=desk.project, **fields).id


def add_checks(desk):
    config = '[checks]\ntests = "test ! -e broken"\n'
    make_repository(desk.folder, {"totals.py": "RATE = 1\n", ".treadle.toml": config})
    desk.call(operations.PROJECT_TRUST, project=desk.project)


def activity(desk, thread):
    return desk.call(operations.THREAD_ACTIVITY, thread=thread)


def whole_text(desk):
    return "\n".join(plain_text(row.body) for row in desk.view.scroller.rows)


def heard(signal):
    values = []
    signal.connect(values.append)
    return values


def choose(desk, label, reason=QContextMenuEvent.Reason.Mouse, point=None):
    event = QContextMenuEvent(reason, point or QPoint(), point or QPoint())
    QApplication.sendEvent(desk.view.viewport() if point else desk.view, event)
    menu = desk.view.findChildren(QMenu)[-1]
    next(action for action in menu.actions() if action.text() == label).trigger()
    menu.close()


def test_a_message_or_a_selection_is_offered_to_another_thread(desk):
    desk.old_thread([asked("Why is it slow?"), said("One **bold** word")])
    desk.sees("One bold")
    sent = heard(desk.view.relay_requested)
    assert desk.view.text_to_send() == "One **bold** word"

    choose(desk, "Send to thread…", point=desk.point_at("slow"))
    desk.until(lambda: sent == ["Why is it slow?"])

    desk.activateWindow()
    desk.view.setFocus(Qt.FocusReason.TabFocusReason)
    desk.until(desk.view.hasFocus)
    for _ in desk.view.visible_rows():
        QTest.keyClick(desk.view, Qt.Key.Key_Up)
    assert desk.view.text_to_send() == "Why is it slow?"
    choose(desk, "Send to thread…", QContextMenuEvent.Reason.Keyboard)
    desk.until(lambda: sent == ["Why is it slow?"] * 2)

    point = desk.point_at("bold") + QPoint(6, 0)
    QTest.mouseDClick(desk.view.viewport(), LEFT, pos=point)
    choose(desk, "Send to thread…", point=point)
    assert sent[-1] == desk.view.text_to_send() == "bold"


def test_what_was_sent_shows_its_progress_its_sender_and_its_answer_once(desk, shots):
    add_checks(desk)
    source, target = titled(desk, "Fix rounding"), titled(desk, "Totals", authority="ask")
    opened = heard(desk.view.thread_requested)
    desk.open(source)

    def relay(text, **options):
        return desk.call(operations.RELAY_SEND, source=source, target=target, text=text, **options)

    first = relay("echo made > made; echo $((6 * 7)) cents")
    desk.sees("Follow-up to Totals  ● needs you")
    relay("echo never")
    desk.click("Cancel")
    desk.sees("cancelled")
    [approval] = activity(desk, target).actions
    desk.call(operations.ACTION_RESOLVE, action=approval.id, option="allow")
    desk.sees("42 cents\n1 file  +1")
    reader = desk.add_thread()
    desk.call(operations.RELAY_SEND, source=source, target=reader, text="Cents.", intent="message")
    awaited = desk.call(operations.THREAD_SEND, thread=target, text="touch waits")
    relay("echo late", after_run=awaited.id, ttl_seconds=1)
    desk.button("Send again")
    shots("source")
    assert desk.text().count("42 cents") == 1
    assert desk.text().count("echo made") == desk.text().count("Answer from") == 1
    assert target[:8] not in desk.text()
    desk.click("Send again")
    desk.until(lambda: not desk.buttons("Send again") and desk.buttons("Cancel"))

    sent, shown = heard(desk.view.relay_requested), heard(desk.view.delivery_requested)
    choose(desk, "Send to thread…", point=desk.point_at("42 cents"))
    assert [text.strip() for text in sent] == ["42 cents"]
    desk.activateWindow()
    desk.view.open_find()
    desk.view.findChild(FindBar).field.setText("6 * 7")
    desk.click("Show in the Relay tab")
    assert shown == [first.id]
    desk.click("Open")
    assert opened == [target]
    desk.call(operations.THREAD_UPDATE, thread=target, title="Renamed")
    desk.until(lambda: "Answer from Renamed" in whole_text(desk))
    assert "Totals" not in whole_text(desk)

    desk.open(reader)
    desk.sees("Note from Fix rounding · written by you")
    desk.open(target)
    desk.sees("From Fix rounding · written by you\necho made")
    shots("target")
    assert source[:8] not in whole_text(desk)
    QTest.mouseClick(desk.view.viewport(), LEFT, pos=desk.point_at("rounding"))
    desk.view.setFocus(Qt.FocusReason.TabFocusReason)
    desk.view.is_pointed_at = False
    sender = next(row for row in desk.view.visible_rows() if spoken(row).startswith("From Fix"))
    desk.view.row_cursor.key = sender.key
    desk.activateWindow()
    desk.until(desk.view.hasFocus)
    QTest.keyClick(desk.view, Qt.Key.Key_Return)
    assert opened == [target, source, source]


def test_a_proposal_is_shown_whole_outlives_its_run_and_is_sent_only_as_shown(
    desk, codex, scripts, shots, screenshot
):
    source = titled(desk, "Fix rounding", "codex")
    target = titled(desk, "Multi-currency totals", "codex", "ask")
    shell = titled(desk, "Release shell")
    busy = titled(desk, "Waits for leave", authority="ask")
    desk.call(operations.THREAD_SEND, thread=busy, text="touch never")
    words = "Line amounts are no longer rounded. Convert currencies before calling total()."
    scripts[words] = [{"text": "I now **convert first**, and dropped `round()`."}]
    scripts["Tell the others."] = [
        *codex.run_command("ls"),
        *codex.call_tool("thread_list"),
        *codex.call_tool("thread_send", thread=target, text=words),
        *codex.call_tool("thread_send", thread=shell, text="echo <b>one</b> # \u202etxt"),
        *codex.call_tool("thread_send", thread=target, text="Nearly done.", intent="message"),
        *codex.call_tool("thread_status", thread=busy, notify=True),
        {"text": "I have proposed three messages."},
    ]
    run = desk.call(operations.THREAD_SEND, thread=source, text="Tell the others.")
    desk.ended(run)
    desk.resize(820, 820)
    desk.open(source)
    desk.sees(f"{words}\nStarts a run of Codex with authority Ask. The answer returns here.")
    desk.sees("echo <b>one</b> # ⟨U+202E⟩txt\nRuns as a command in Shell with authority Full.")
    assert any(row.key == f"{run.id}/steps" and row.fold.open for row in desk.view.scroller.rows)
    shots("proposals")
    assert desk.field.hasFocus()
    for widget in (desk.view, desk.field):
        widget.setFocus(Qt.FocusReason.TabFocusReason)
        QTest.keyClick(widget, Qt.Key.Key_Return)
    assert len(activity(desk, source).actions) == 3

    def press(label, about):
        [button] = [b for b in desk.buttons(label) if about in b.accessibleDescription()][-1:]
        button.click()

    desk.sees("“Release shell” together, with authority up to Full.")
    facts = [row.body for row in desk.view.scroller.rows if row.key.endswith(("/facts", "/all"))]
    warned = [span.text for body in facts for span in body.spans if span.color == "warning"]
    assert warned == ["Full", "Full"]
    press("Deny", "Multi-currency")
    desk.sees("Denied a message to Multi-currency totals")

    desk.call(operations.THREAD_UPDATE, thread=target, authority="full")
    press("Allow", "Multi-currency")
    desk.sees("Asking again.")
    desk.sees("Starts a run of Codex with authority Full.")
    shots("asked-again")
    assert whole_text(desk).index("Asking again.") < whole_text(desk).index("echo <b>one")
    for enable in (
        lambda: desk.click("Enable"),
        lambda: desk.call(operations.AGENT_ENABLE, agent="codex"),
    ):
        desk.call(operations.AGENT_DISABLE, agent="codex")
        press("Allow", "Multi-currency")
        desk.button("Enable")
        shots("disabled")
        assert "`" not in whole_text(desk)
        enable()
        desk.until(lambda: "Not sent." not in whole_text(desk))
    desk.call(operations.AGENT_DISABLE, agent="codex")
    press("Edit", "Multi-currency")
    sheet = desk.until(lambda: desk.findChild(ProposalSheet))

    def in_sheet(label):
        return [b for b in sheet.findChildren(QPushButton) if b.text() == label and b.isVisible()]

    in_sheet("Send")[0].click()
    [enable] = desk.until(lambda: in_sheet("Enable"))
    screenshot(sheet, "relay-edit-refused")
    assert not any("`" in each.text() for each in sheet.findChildren(QLabel))
    enable.click()
    desk.until(lambda: not in_sheet("Enable"))
    assert sheet.text.toPlainText() == words
    sheet.reject()
    desk.until(lambda: not desk.findChild(ProposalSheet))
    assert activity(desk, target).thread.runs == 0
    moved = desk.folder.rename(desk.folder.with_name("moved"))
    press("Allow", "Multi-currency")
    desk.sees("Not sent.")
    shots("refused")
    opened = heard(desk.view.thread_requested)
    desk.click("Fix it there")
    assert opened == [target]
    moved.rename(desk.folder)
    press("Allow", "Multi-currency")
    desk.sees("I now convert first")
    assert whole_text(desk).count(words) == 1
    shots("answered")

    press("Edit", "Release shell")
    sheet = desk.until(lambda: desk.findChild(ProposalSheet))
    sheet.text.setPlainText("echo edited")
    send = next(b for b in sheet.findChildren(QPushButton) if b.text() == "Send")
    desk.call(operations.THREAD_UPDATE, thread=shell, authority="ask")
    send.click()
    desk.until(sheet.problem.isVisible)
    screenshot(sheet, "relay-edit")
    assert sheet.text.toPlainText() == "echo edited"
    assert any("with authority Ask" in each.text() for each in sheet.findChildren(QLabel))
    send.click()
    desk.sees("Follow-up to Release shell")
    edited = desk.until(lambda: activity(desk, shell).live)
    assert (edited.text, edited.relayed.mode) == ("echo edited", "user_authored")
    desk.call(operations.THREAD_STOP, thread=busy)
    desk.sees("in the thread that it asked about was stopped.")
    assert not re.search("[0-9a-f]{8}", whole_text(desk))

    desk.open(target)
    desk.sees("From Fix rounding · proposed by its agent, allowed by you")
    shots("allowed")


def test_proposals_name_a_foreign_thread_and_offer_a_revoked_pair(
    desk, codex, scripts, shots, finish, tmp_path
):
    source = titled(desk, "Fix rounding", "codex")
    scripts["Why is it slow?"] = [{"text": "Two reads."}]
    finish(codex_thread(codex, desk.folder, "Why is it slow?"))
    [foreign] = desk.call(operations.RELAY_LIST, project=desk.project, origin="foreign").items
    (tmp_path / "billing").mkdir()
    other = desk.call(operations.PROJECT_ADD, path=str(tmp_path / "billing")).id
    abroad = desk.call(operations.THREAD_NEW, project=other, agent="shell", authority="full").id
    desk.call(operations.PAIR_ALLOW, projects=[desk.project, other])
    scripts["Tell both."] = [
        *codex.call_tool("thread_send", thread=foreign.locator, text="Make it quick."),
        *codex.call_tool("thread_send", thread=abroad, text="true"),
        {"text": "Proposed."},
    ]
    desk.open(source)
    desk.ended(desk.send("Tell both."))
    desk.sees("Send these to “Why is it slow?” and")
    assert "started elsewhere”" not in whole_text(desk)

    desk.call(operations.PAIR_REVOKE, projects=[desk.project, other])
    desk.click("all 2")
    desk.sees("Not sent. This project and billing are kept apart.")
    shots("kept-apart")
    desk.click("Allow this pair")
    desk.until(lambda: "Not sent." not in whole_text(desk))
    desk.click("all 2")
    desk.until(lambda: "Follow-up to Why is it slow?" in whole_text(desk))


def test_a_managers_children_are_allowed_together_and_read_at_a_glance(desk, codex, scripts, shots):
    add_checks(desk)
    desk.call(operations.AGENT_ENABLE, agent="shell")
    tasks = {
        "Upgrade SQLAlchemy": "seq 12 > pins; echo Upgraded to 2.1, with no change of schema.",
        "Write release notes": "seq 30 > NOTES; echo RATE = 2 > broken; echo Wrote the notes.",
        "Migrate the exports": "echo No such table: exports; exit 3",
        "Rewrite it all": "true",
    }
    scripts["Prepare release 2.4."] = [
        step
        for title, text in tasks.items()
        for step in codex.call_tool(
            "thread_send", thread="new", title=title, text=text, agent="shell"
        )
    ] + [{"text": "I have split the work."}]
    manager = titled(desk, "Release 2.4", "codex", manager=True)
    desk.resize(820, 820)
    desk.open(manager)
    desk.ended(desk.send("Prepare release 2.4."))
    desk.button("Allow all 4")
    next(b for b in desk.buttons("Deny") if "Rewrite" in b.accessibleDescription()).click()
    desk.button("Allow all 3")
    shots("children-proposed")
    desk.click("Allow all 3")

    desk.sees("Upgrade SQLAlchemy  ✓ done\n1 file  +12   ✓ tests   run by Treadle")
    desk.sees("Write release notes  ✗ checks failed\n2 files  +31   ✗ tests")
    desk.sees("Migrate the exports  ✗ failed")
    desk.button("Ask for a report")
    shots("children")
    assert desk.text().count("Wrote the notes.") == 1
    assert activity(desk, manager).thread.runs == 1

    [child] = [
        each.target_thread
        for each in desk.call(operations.RELAY_DELIVERIES, thread=manager).items
        if each.target_title == "Upgrade SQLAlchemy"
    ]
    Path(activity(desk, child).thread.workspace, "pins").write_text("changed\n")
    desk.view.look_at_files()
    desk.sees("tests stale   the files have changed since")

    desk.click("Ask for a report")
    desk.sees("Run 2")
    assert not desk.buttons("Ask for a report")

    sent = desk.call(operations.RELAY_DELIVERIES, thread=manager).items
    [failed] = [each.target_thread for each in sent if each.run_status == "failed"]
    desk.call(operations.THREAD_SEND, thread=failed, text="true")
    desk.until(lambda: "exports  ✗ failed · has run again since" in whole_text(desk))
