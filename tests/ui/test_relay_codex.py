"""The sheet and the Relay tab, with the real Codex."""

from contextlib import AsyncExitStack

import pytest
from PySide6.QtCore import Qt

from tests.support.foreign_threads import codex_thread, open_in_codex
from tests.support.model_server import script
from treadle_engine.contracts import operations

pytestmark = pytest.mark.usefixtures("codex")


def test_a_thread_that_is_open_in_codex_is_found_on_demand_and_sent_to_once_it_is_closed(
    window, codex, call, finish, ledger, shell_thread, qtbot, screenshot
):
    session = finish(
        codex_thread(codex, ledger, f"Why is the export slow?\n{script({'text': 'Two reads.'})}")
    )
    call(operations.AGENT_ENABLE, agent="codex")
    window.until(lambda: window.bench.overview.foreign.can_list)
    window.open_thread(shell_thread)
    window.command("Send to thread…")
    field, results = window.field("Find a thread"), window.front().recipients.results
    assert window.bench.overview.foreign.listings == {}
    qtbot.keyClick(field, Qt.Key.Key_Return)
    window.until(lambda: results.current.title.startswith("Why is the export slow?"))
    screenshot(window.front(), "relay-foreign-list")
    qtbot.keyClick(field, Qt.Key.Key_Return)
    window.see("Codex works on it, with authority Ask.")
    assert not window.buttons("Leave a note")

    elsewhere = AsyncExitStack()
    finish(elsewhere.enter_async_context(open_in_codex(codex, session)))
    try:
        window.field("Message").setPlainText(f"Read once. {script({'text': 'It reads once.'})}")
        window.click("Send")
        window.see("This thread is open in another Codex.")
        screenshot(window.front(), "relay-open-elsewhere")
        window.click("Fork")
        window.until(lambda: "open in another Codex" not in window.text())
        assert "Started elsewhere" not in window.text()
        assert window.field("Message").toPlainText().startswith("Read once.")

        window.click("Change the thread")
        [original] = [each for each in results.entries if each.aside == "Codex"]
        original.choose()
        window.click("Send")
        window.see("This thread is open in another Codex.")
    finally:
        finish(elsewhere.aclose())
    window.click("Retry")
    window.command("Show relayed messages")
    cards = window.bench.desk.evidence.relay.cards
    window.until(lambda: [each.delivery.answer for each in cards.values()] == ["It reads once."])


def test_the_tab_leads_to_an_open_proposal(window, codex, call, shell_thread, screenshot):
    call(operations.AGENT_ENABLE, agent="codex")
    source = call(operations.THREAD_NEW, project=shell_thread.project, agent="codex", title="Plan")
    steps = codex.call_tool("thread_send", thread=shell_thread.id, text="echo hello")
    window.open_thread(source)
    window.send(f"Go {script(*steps, {'text': 'Proposed.'})}")
    window.until(lambda: window.activity.last and window.bench.overview.needs)
    window.command("Show relayed messages")
    window.see("It waits for your approval.")
    screenshot(window.frame, "relay-proposal")
    window.click("Go to the proposal")
    narrative = window.bench.page.narrative
    window.until(lambda: narrative.isAncestorOf(window.frame.focusWidget()))
