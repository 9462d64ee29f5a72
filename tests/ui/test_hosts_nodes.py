"""Linking a node in the window, over a real sshd to a real engine."""

from PySide6.QtWidgets import QApplication

from tests.nodes.far_node import FarNode, carry, close_next, open_inbox
from treadle_engine.contracts import operations


def leave_note(window, address, text):
    window.click("Leave a note: box")
    window.field("Address").setText(address)
    window.field("Note").setPlainText(text)
    window.click("Leave the note")


def test_a_node_is_linked_written_to_let_into_an_inbox_and_revoked(
    window, machine, shell_thread, call, finish, screenshot
):
    def node():
        return call(operations.NODE_SHOW, node="box")

    window.frame.resize(900, 600)
    call(operations.THREAD_UPDATE, thread=shell_thread.id, title="Fix rounding")
    window.open_thread(shell_thread)
    window.command("Settings: nodes and the outbox")
    window.see("Exchange notes with another Treadle")
    screenshot(window.front(), "nodes-empty")
    window.click("Link a node…")
    window.field("Name").setText("box")
    window.field("Destination").setText("box")
    window.click("Link")
    window.see("box · Treadle")

    leave_note(window, "thread:t1@elsewhere", "The schema is merged.")
    window.see("That address is on elsewhere, not on box.")
    screenshot(window.front(), "node-note")
    far = FarNode(machine)
    far_thread = finish(far.thread())
    window.field("Address").setText(f"thread:{far_thread}@box")
    window.click("Leave the note")
    window.see("Notes that you left")
    [note] = call(operations.NOTE_SENT).items
    refusal = call(operations.NOTE_SHOW, note=note.id).crossing.refusal
    window.see(refusal.message)

    finish(open_inbox(far, far_thread, node().known_as))
    leave_note(window, far_thread, "Is staging green?")
    window.until(lambda: finish(far.call("note.list", thread=far_thread)).items)
    finish(close_next(far, finish(carry(far, far_thread)), reply="Green since noon."))
    window.see("Green since noon.")
    finish(far.close())
    screenshot(window.front(), "nodes-answered")

    machine.cut()
    window.see("Out of reach")
    for text in ("Never mind.", "Rebase when you can."):
        leave_note(window, far_thread, text)
        window.see("Outbox")
    window.see("2 in the outbox")
    window.click("Withdraw")
    window.see("1 in the outbox")
    assert [each.text for each in call(operations.NODE_OUTBOX).items] == ["Rebase when you can."]
    screenshot(window.front(), "nodes")
    window.click("Close")

    inbox = f"thread:{shell_thread.id}"
    window.command("Inbox and notes…")
    window.see("Only you.")
    window.pick("Allow a writer", "Node box")
    window.click("Copy the address")
    screenshot(window.front(), "inbox-node")
    assert QApplication.clipboard().text() == f"{inbox}@{node().known_as}"
    granted = {(each.grant.value, each.address) for each in node().grants}
    assert granted == {("send", inbox), ("describe", inbox)}
    window.click("Remove")
    window.until(lambda: not node().grants)
    assert call(operations.INBOX_SHOW, thread=shell_thread.id).writers == []
    window.click("Close")

    window.command("Settings: nodes and the outbox")
    window.click("More for box")
    window.click("Revoke…")
    window.see("This drops what waits for it in the outbox: 1 in all.")
    assert window.front().focusWidget().text() == "Cancel"
    window.click("Revoke")
    window.click("Bring back: box")
    assert (node().state, node().queued) == ("revoked", 0)
    window.click("Bring back")
    window.until(lambda: node().state != "revoked")
