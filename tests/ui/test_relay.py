"""Sending to another thread from the window, and following it."""

import json
import shlex

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPlainTextEdit

from tests.support import fake_history
from tests.support.fake_agent import COMMAND, fake_script
from treadle.ui.relay import tab
from treadle_engine.contracts import limits, operations
from treadle_engine.contracts.errors import Code, TreadleError

CONTROL = Qt.KeyboardModifier.ControlModifier
FINDING = "Line amounts are no longer rounded. Convert currencies before calling total()."


@pytest.fixture
def source(call, shell_thread):
    return call(operations.THREAD_UPDATE, thread=shell_thread.id, title="Fix rounding")


@pytest.fixture
def target(call, faulty_thread):
    return call(operations.THREAD_UPDATE, thread=faulty_thread.id, title="Multi-currency totals")


@pytest.fixture
def runs(call):
    return lambda thread: call(operations.RUN_LIST, thread=thread.id).items


@pytest.fixture
def hold(call, window, tmp_path):
    """Keep a thread of the fake agent at work, until the file that this returns exists."""

    def hold(thread, name="go"):
        gate = tmp_path / name
        call(operations.THREAD_SEND, thread=thread.id, text=fake_script({"wait_for": str(gate)}))
        window.until(lambda: call(operations.THREAD_ACTIVITY, thread=thread.id).can_steer)
        return gate

    return hold


def write_to(window, title, text):
    window.command("Send to thread…")
    window.field("Find a thread").setText(title)
    window.qtbot.keyClick(window.field("Find a thread"), Qt.Key.Key_Return)
    window.field("Message").setPlainText(text)


def test_a_message_goes_by_keyboard_and_its_answer_shows_in_the_tab(
    window, source, target, call, runs, link, monkeypatch, screenshot, qtbot
):
    asked, link_call = [], link.call
    monkeypatch.setattr(link, "call", lambda op, it: asked.append(op) or link_call(op, it))
    window.frame.resize(900, 600)
    window.open_thread(source)
    window.send(f"echo '{FINDING}'")
    window.until(lambda: window.activity.last)
    assert operations.RELAY_DELIVERIES not in asked
    window.command("Show relayed messages")
    window.see("Nothing relayed yet")
    pane = window.bench.desk.evidence
    window.bench.desk.setSizes([900, 1])
    assert window.frame.width() == 900
    assert pane.tabs.width() >= pane.tabs.sizeHint().width()
    screenshot(window.frame, "relay-empty-narrow")

    window.click("Send to thread…")
    sheet = window.front()
    assert [each.title for each in sheet.recipients.results.entries if each.choose] == [
        target.title
    ]
    assert not window.buttons("Send")
    screenshot(sheet, "relay-choose")
    qtbot.keyClicks(window.field("Find a thread"), "curr")
    qtbot.keyClick(window.field("Find a thread"), Qt.Key.Key_Return)
    message = window.field("Message")
    assert sheet.focusWidget() is message
    window.see("faulty works on it, with authority Ask. The answer returns here.")
    assert window.buttons("Leave a note")
    assert not window.buttons("Steer its turn")

    message.setPlainText("x" * (limits.RELAY_CHARS + 3))
    window.see("Cut 3 to send it.")
    assert not window.buttons("Send")
    text = f"{FINDING}\n{fake_script({'say': 'Converted <b>first</b>, and the tests pass.'})}"
    message.setPlainText(text)
    screenshot(sheet, "relay-sheet")
    window.until(sheet.isActiveWindow)
    qtbot.keyClick(message, Qt.Key.Key_Return, CONTROL)
    window.settle()
    window.until(lambda: any(each.delivery.answer for each in pane.relay.cards.values()))
    window.see("Converted <b>first</b>, and the tests pass.")
    assert [(run.text, run.relayed.source) for run in runs(target)] == [(text, source.id)]
    screenshot(window.frame, "relay-answered-narrow")

    window.click("Open thread")
    window.until(lambda: window.bench.desk.thread_id == target.id and pane.relay.cards)
    [card] = pane.relay.cards.values()
    assert card.accessibleName() == "From Fix rounding. Answered"

    window.bench.desk.hide_evidence()
    asked.clear()
    call(operations.RELAY_SEND, source=source.id, target=target.id, text="Hi", intent="message")
    window.see("Hi")
    assert operations.RELAY_DELIVERIES not in asked


def test_a_refusal_shows_in_place_and_loses_nothing(
    window, source, target, call, runs, hold, tmp_path, screenshot
):
    window.open_thread(source)
    secret = "Deploy with AKIA" + "Q" * 16
    gate = hold(target)
    call(
        operations.THREAD_SEND,
        thread=target.id,
        text=fake_script({"wait_for": str(tmp_path / "next")}),
    )
    write_to(window, "curr", FINDING)
    window.click("Steer its turn")
    window.see("takes it into its running turn")
    gate.touch()
    window.until(lambda: {run.status for run in runs(target)} == {"succeeded", "running"})
    window.until(lambda: call(operations.THREAD_ACTIVITY, thread=target.id).can_steer)
    window.click("Send")
    window.see("has ended the turn that you meant to steer")
    screenshot(window.front(), "relay-wrong-turn")
    (tmp_path / "next").touch()
    window.see("Its turn has ended.")
    assert not window.buttons("Send")

    window.click("Ask for work")
    call(operations.THREAD_UPDATE, thread=target.id, authority="full")
    window.see("with authority Full")
    window.click("Send")
    window.see("got another message or setting after you chose it")
    assert (window.field("Message").toPlainText(), len(runs(target))) == (FINDING, 2)

    window.field("Message").setPlainText(secret)
    window.click("Send")
    window.click("Send it anyway")
    window.settle()
    assert secret in [run.text for run in runs(target)]

    gate = hold(target, "go again")
    write_to(window, "curr", "Use half to even.")
    window.click("Steer its turn")
    window.click("Send")
    window.settle()
    steer = call(operations.RELAY_DELIVERIES, thread=source.id).items[0]
    assert (steer.text, steer.receipt.intent) == ("Use half to even.", "steer")
    gate.touch()


def test_a_send_whose_reply_was_lost_is_not_made_twice(
    window, source, target, runs, link, monkeypatch
):
    link_call, losses = link.call, [TreadleError(Code.ENGINE_UNAVAILABLE, "The engine is gone.")]

    async def lose_once(operation, request):
        reply = await link_call(operation, request)
        if operation is operations.RELAY_SEND and losses:
            raise losses.pop()
        return reply

    monkeypatch.setattr(link, "call", lose_once)
    window.open_thread(source)
    write_to(window, "curr", FINDING)
    window.click("Send")
    window.see("The engine is gone.")
    window.click("Send")
    window.settle()
    assert [run.text for run in runs(target)] == [FINDING]


def test_blockers_and_a_changed_agent_are_fixed_in_the_sheet(
    window, source, call, runs, tmp_path, screenshot
):
    program, profile = tmp_path / "agent", tmp_path / "profile"
    program.write_text(f"#!/bin/sh\nexec {shlex.join(COMMAND)}\n")
    program.chmod(0o755)
    profile.write_text('{"version": "1.0"}')
    env = {"FAKE_PROFILE": str(profile)}
    call(operations.AGENT_ADD, name="changing", protocol="acp", command=[str(program)], env=env)
    fields = {"agent": "changing", "title": "Multi-currency totals"}
    target = call(operations.THREAD_NEW, project=source.project, **fields)
    call(operations.AGENT_DISABLE, agent="changing")
    window.open_thread(source)
    write_to(window, "curr", FINDING)
    window.see("One thing blocks this send")
    assert not window.buttons("Send")
    screenshot(window.front(), "relay-blocked")
    window.click("Enable")
    window.until(lambda: window.buttons("Send"))

    profile.write_text('{"version": "9.9"}')
    program.write_text(program.read_text() + "# Updated\n")
    window.click("Send")
    window.until(lambda: window.buttons("Revalidate"))
    assert "changing went from 1.0 to 9.9." in window.text().splitlines()
    screenshot(window.front(), "relay-changed")
    assert runs(target) == []
    window.click("Revalidate")
    window.settle()
    assert [run.text for run in runs(target)] == [FINDING]


def test_a_thread_with_no_lock_takes_the_users_word_that_it_is_closed(
    window, source, call, ledger, tmp_path, screenshot
):
    session = {"sessionId": "first", "cwd": str(ledger), "title": "Speed up the export"}
    (state := tmp_path / "other.json").write_text(json.dumps({"sessions": [session], "replay": []}))
    command = [*fake_history.COMMAND, str(state)]
    call(operations.AGENT_ADD, name="other", protocol="acp", command=command)
    window.bench.overview.foreign.load(source.project)
    window.until(lambda: window.bench.overview.foreign.titles)
    window.open_thread(source)
    write_to(window, "export", FINDING)
    window.see("It is closed in every other client.")
    assert not window.buttons("Send")
    screenshot(window.front(), "relay-confirm-closed")
    window.click("It is closed elsewhere")
    window.click("Send")
    window.settle()
    assert [it.text for it in call(operations.RELAY_DELIVERIES, thread=source.id).items] == [
        FINDING
    ]


def test_another_project_needs_its_pair_and_shell_says_that_it_runs_a_command(
    window, source, call, runs, tmp_path, screenshot
):
    (folder := tmp_path / "website").mkdir()
    project = call(operations.PROJECT_ADD, path=str(folder)).id
    fields = {"agent": "shell", "authority": "full", "title": "Build the site"}
    other = call(operations.THREAD_NEW, project=project, **fields)
    window.open_thread(source)
    window.until(lambda: other.id in window.bench.overview.threads)
    write_to(window, "site", "touch built")
    window.see("ledger-api and website are kept apart.")
    window.see("Shell runs this as a command, with authority Full.")
    assert not window.buttons("Send")
    screenshot(window.front(), "relay-pair")
    window.click("Allow this pair")
    window.click("Send")
    window.until((folder / "built").exists)
    assert len(call(operations.PAIR_LIST).items) == 1


def test_queued_deliveries_name_their_sender_and_are_paged_cancelled_and_bounded(
    window, source, target, call, runs, hold, monkeypatch, screenshot
):
    monkeypatch.setattr(tab, "PAGE", 3)
    gate = hold(target)
    texts = [f"{FINDING} Part {number}." for number in range(limits.RELAY_OUTSTANDING)]
    sent = [
        call(operations.RELAY_SEND, source=source.id, target=target.id, text=it) for it in texts
    ]
    window.open_thread(target)
    window.see("From “Fix rounding”, written by you")
    screenshot(window.frame, "relay-queue")

    window.open_thread(source)
    write_to(window, "curr", "One more.")
    window.click("Send")
    window.see("outstanding")
    assert window.field("Message").toPlainText() == "One more."
    window.click("Cancel")

    window.command("Show relayed messages")
    relay = window.bench.desk.evidence.relay
    window.until(lambda: len(relay.cards) == 3 and window.buttons("Show older"))
    window.bench.page.narrative.delivery_requested.emit(sent[0].id)
    window.until(lambda: len(relay.cards) == 4 and relay.cards[sent[0].id].hasFocus())
    assert not window.buttons("Show older")
    [cancel] = [
        each for each in window.buttons("Cancel") if relay.cards[sent[0].id].isAncestorOf(each)
    ]
    cancel.click()
    window.until(lambda: relay.cards[sent[0].id].accessibleName().endswith("Cancelled"))
    screenshot(window.frame, "relay-tab")
    gate.touch()


def test_a_follow_up_waits_until_another_thread_passes(
    window, source, target, call, runs, ledger, tmp_path, screenshot
):
    (ledger / ".treadle.toml").write_text('[checks]\ntests = "test -e good"\n')
    call(operations.PROJECT_TRUST, project=source.project)
    gate = tmp_path / "go"
    wait = f"until test -e {gate}; do sleep 0.05; done; touch bad"
    window.open_thread(source)
    window.send(wait)
    write_to(window, "curr", FINDING)
    window.pick("When", "Send when “Fix rounding” passes")
    window.pick("Expiry", "Wait up to 2 hours")
    window.see("It is held until that run ends with passing checks.")
    screenshot(window.front(), "relay-condition")
    window.click("Send")
    window.command("Show relayed messages")
    window.see("It waits until “Fix rounding” passes its checks.")
    window.see("Expires ")
    [held] = call(operations.RELAY_DELIVERIES, thread=source.id).items
    waits = held.receipt.expires_at - held.receipt.created_at
    assert waits.total_seconds() == pytest.approx(2 * 3600, abs=5)
    screenshot(window.frame, "relay-held")

    gate.touch()
    window.see("The check “tests” failed.")
    assert runs(target) == []
    screenshot(window.frame, "relay-condition-failed")
    relay = window.bench.desk.evidence.relay
    [again] = [each for each in window.buttons("Send again") if relay.isAncestorOf(each)]
    again.click()
    assert [run.text for run in window.until(lambda: runs(target))] == [FINDING]


def test_a_mentioned_thread_goes_along_as_an_excerpt_that_can_be_removed(
    window, source, target, call, runs, qtbot, screenshot
):
    call(operations.THREAD_SEND, thread=source.id, text=f"echo '{FINDING}'")
    window.open_thread(target)
    window.until(lambda: runs(source)[0].status == "succeeded")
    window.until(lambda: window.bench.overview.threads[source.id].runs)
    completion, unsent = window.composer.completion, window.composer.draft.attachments
    qtbot.keyClicks(window.composer.editor, "Do as in @round")
    window.until(lambda: completion.is_open and completion.list.suggestions)
    window.press(Qt.Key.Key_Return)
    [excerpt] = window.until(lambda: [each for each in unsent.known if each.state == "ready"])
    assert excerpt.name == "Excerpt of Fix rounding.txt"
    assert call(operations.DRAFT_SHOW, thread=target.id).attachments == [excerpt]
    screenshot(window.frame, "relay-mention")
    [chip] = window.composer.chips.chips.values()
    chip.look_button.click()
    window.until(lambda: window.front() is not window.frame)
    window.until(
        lambda: any(
            FINDING in each.toPlainText() for each in window.front().findChildren(QPlainTextEdit)
        )
    )
    window.front().reject()
    window.settle()
    chip.remove_button.click()
    window.until(lambda: not call(operations.DRAFT_SHOW, thread=target.id).attachments)

    call(operations.THREAD_SEND, thread=target.id, text="Hello")
    window.open_thread(source)
    window.until(lambda: window.bench.overview.threads[target.id].runs)
    qtbot.keyClicks(window.composer.editor, "cat @curr")
    window.until(lambda: not window.composer.completion.is_open)


def test_a_manager_thread_says_what_it_is(window, target, screenshot):
    window.open_thread(target)
    window.choose_from_menu("New manager thread")
    window.until(lambda: window.activity and window.activity.thread.manager)
    window.see("Manager")
    window.until(lambda: "child threads" in window.composer.editor.placeholderText())
    screenshot(window.frame, "relay-manager")
    window.command("New thread")
    window.until(lambda: window.activity and window.activity.thread.id == target.id)
    assert "Manager" not in window.text()
