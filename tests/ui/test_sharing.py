"""Clients, members, messages, inboxes and carriers, with a real client on the API."""

import pytest
from PySide6.QtWidgets import QApplication

from treadle_engine.client.blocking import Client
from treadle_engine.client.data_folder import default_home
from treadle_engine.client.endpoint import read_endpoint
from treadle_engine.contracts import operations
from treadle_engine.contracts.errors import TreadleError


@pytest.fixture
def call_with(engine, until, monkeypatch):
    """`call_with(secret)` gives a function that calls over HTTP as that client."""
    client = Client(until(lambda: read_endpoint(default_home())))

    def call_with(secret):
        def call(operation, /, **fields):
            with monkeypatch.context() as patch:
                patch.setenv("TREADLE_TOKEN", secret)
                return client.call(operation, **fields)

        return call

    return call_with


def copy_secret(window):
    window.click("Copy")
    secret = QApplication.clipboard().text()
    window.see(secret)
    return secret


def test_a_client_is_added_granted_revoked_and_let_back_in(
    window, shell_thread, call, call_with, screenshot
):
    def grants():
        [client] = call(operations.CLIENT_LIST).items
        return {(each.grant.value, each.address) for each in client.grants}

    call(operations.THREAD_UPDATE, thread=shell_thread.id, title="Fix rounding")
    window.open_thread(shell_thread)
    window.command("Settings: clients and grants")
    window.click("Add a client…")
    window.field("Name").setText("my editor")
    window.click("Add")
    window.see("A name has letters, digits, dots and dashes, and no spaces.")
    window.field("Name").setText("editor")
    window.click("In 30 days")
    window.click("Create threads")
    window.pick("Address", "You")
    window.pick("Kind of grant", "Look up")
    window.pick("Address", "Inbox: ledger-api › Fix rounding")
    screenshot(window.front(), "client-add")
    window.click("Add")
    secret = copy_secret(window)
    screenshot(window.front(), "client-secret")
    window.click("Done")
    inbox = f"thread:{shell_thread.id}"
    assert grants() == {("create_threads", None), ("send", "user"), ("describe", inbox)}

    editor = call_with(secret)
    editor("instance.open", label="Window 1")
    window.see("Window 1, open since")
    window.see("Look up the inbox of “Fix rounding”")
    window.see("Member of 0 threads · expires")
    assert secret not in window.text()
    screenshot(window.front(), "clients")
    window.click("Close: Window 1")
    window.until(lambda: not editor("client.show")["instances"])

    window.click("Grants: editor")
    window.click("Create threads")
    window.click("Carry an agent")
    window.click("Remove: Send to you")
    window.click("Save")
    window.until(lambda: grants() == {("carry", None), ("describe", inbox)})

    window.click("Revoke: editor")
    window.click("Revoke")
    window.see("Revoked")
    window.click("New secret: editor")
    window.click("Make a new secret")
    assert call_with(copy_secret(window))("client.show")["state"] == "active"
    with pytest.raises(TreadleError):
        editor("client.show")


def test_a_member_runs_asks_is_answered_and_leaves_a_note(
    window, faulty_thread, call, call_with, screenshot
):
    thread = faulty_thread.id
    call(operations.THREAD_UPDATE, thread=thread, title="Fix rounding", authority="edit")
    added = call(operations.CLIENT_ADD, name="ci", grants=[{"grant": "send", "address": "user"}])
    ci = call_with(added.secret)
    window.open_thread(faulty_thread)
    window.choose_from_menu("Members…")
    window.click("Add")
    window.see("Reads the thread.")
    window.pick("Role of ci", "Participant")
    window.see("Reads the thread and sends to it.")
    window.see("can have files changed, unasked")
    screenshot(window.front(), "members")
    window.click("Write to ci")
    window.field("Message").setPlainText("Is the build green?")
    window.click("Send")
    window.click("Close")
    window.see("Message from you")
    window.see("To ci: waiting")
    claim = ci("message.claim")["claim"]
    ci("message.reply", message=claim["messages"][0]["id"], claim=claim["id"], text="It is red.")
    window.see("To ci: answered")
    window.click("Mark as read")
    window.see("To you: read")

    ci("thread.send", thread=thread, text="Mend the build")
    window.see("Sent by ci\nMend the build")
    window.until(lambda: window.activity.last)
    asked = ci("message.send", thread=thread, to=["user"], text="Deploy <b>now</b>?")
    window.see("Deploy <b>now</b>?")
    screenshot(window.frame, "posts")
    window.click("Reply…")
    window.field("Reply").setPlainText("After lunch.")
    window.click("Send")
    window.see("To you: answered")
    [reply] = ci("message.claim", reply_to=asked["id"])["claim"]["messages"]
    assert (reply["sender"], reply["text"]) == ("user", "After lunch.")

    window.command("Inbox and notes…")
    window.see("No note waits.")
    window.pick("Allow a writer", "ci")
    window.click("Grant it")
    window.see("It may leave notes.")
    card = ci("inbox.describe", address=f"thread:{thread}")
    del card["open"], card["unknown"]
    note = ci("inbox.send", **card, text="The flaky test is test_totals.")
    window.see(note["status"])
    window.field("Note").setPlainText("Keep the old API.")
    window.click("Leave the note")
    window.see("Keep the old API.")
    window.until(lambda: not window.field("Note").toPlainText())
    screenshot(window.front(), "inbox")
    window.click("Withdraw")
    window.until(lambda: "flaky" not in window.text())
    window.click("Remove")
    window.see("Only you.")
    window.click("Close")
    window.see("Note from you")
    window.see("To the agent: taken back")
    ci("watch.add", run=window.activity.last.id, notify=own_thread(call, faulty_thread, added))
    window.frame.resize(900, 600)
    screenshot(window.frame, "notes")

    window.choose_from_menu("Members…")
    window.click("Remove ci")
    window.until(lambda: not window.buttons("Remove ci"))
    with pytest.raises(TreadleError):
        ci("thread.show", thread=thread)
    window.click("Close")
    [other] = [each for each in call(operations.THREAD_LIST).items if each.id != thread]
    window.open_thread(other)
    window.see("Notice for ci")
    screenshot(window.frame, "notice")

    # It has no run, but a client reads it, so it is not taken for the user's next work.
    window.command("New thread")
    window.until(lambda: window.bench.open_thread.id not in (thread, other.id))


def own_thread(call, beside, added):
    thread = call(operations.THREAD_NEW, project=beside.project, agent="shell").id
    call(operations.MEMBER_ADD, thread=thread, member=added.client.id, role="owner")
    return thread


def test_a_carried_thread_names_its_carrier_and_is_taken_back(
    window, ledger_project, call, call_with, screenshot
):
    grants = [{"grant": each} for each in ("create_threads", "carry", "observe", "lifecycle")]
    editor = call_with(call(operations.CLIENT_ADD, name="editor", grants=grants).secret)
    made = editor("carrier.new_thread", project=ledger_project.id, agent="Quill")
    window.open_thread(call(operations.THREAD_SHOW, thread=made["id"]))
    window.until(lambda: window.fact("agent") == "Quill carried by editor")
    assert not window.buttons("Model")
    assert not window.buttons("Route")
    window.click("Agent")
    screenshot(window.frame, "carried")
    window.click("Take the thread back")
    window.until(lambda: "carried" not in window.fact("agent"))
    assert window.activity.thread.carried_by is None


def test_a_secret_is_left_anyway_only_as_it_was_refused(window, shell_thread, call):
    secret = "Use AKIA" + "Q" * 16
    window.open_thread(shell_thread)
    window.command("Inbox and notes…")
    window.field("Note").setPlainText(secret)
    window.click("Leave the note")
    window.until(lambda: window.buttons("Leave it anyway"))
    window.field("Note").setPlainText(f"{secret} again")
    assert not window.buttons("Leave it anyway")
    window.click("Leave the note")
    window.click("Leave it anyway")
    notes = window.until(lambda: call(operations.NOTE_LIST, thread=shell_thread.id).items)
    assert [each.text for each in notes] == [f"{secret} again"]
