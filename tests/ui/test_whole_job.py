"""The main job, through the widgets, with real Codex on the scripted model."""

import pytest

from tests.support.model_server import script
from tests.support.repositories import make_repository
from treadle.ui.evidence.patch import lines_of

TOTALS = """\
from decimal import Decimal

CENT = Decimal("0.01")


def line_amount(line):
    gross = line.price * line.qty
    return round(gross * line.factor, 2)


def total(lines):
    return sum(map(line_amount, lines))
"""
ROUNDED = "    return round(gross * line.factor, 2)"
EXACT = "    return gross * line.factor"

pytestmark = pytest.mark.usefixtures("codex")


@pytest.fixture
def repository(ledger):
    files = {
        "totals.py": TOTALS,
        "AGENTS.md": "Money is Decimal, never float.\n",
        "CLAUDE.md": "Run the tests first.\n",
    }
    return make_repository(ledger, files)


def test_from_a_folder_to_a_reviewed_change(window, codex, repository, model_server, screenshot):
    screenshot(window.frame, "first-launch")
    window.click("Choose a folder…")
    window.pick_folder(repository)
    window.see("What should be different in ledger-api?")
    window.wait_for_preflight("Blocked")
    assert window.fact("agent") == "Codex"
    assert window.fact("workspace") == "ledger-api on main"
    assert window.fact("instructions") == "AGENTS.md · 1 ignored"
    assert window.fact("authority") == "authority Ask"

    steps = [
        *codex.edit_file(repository / "totals.py", ROUNDED, EXACT),
        *codex.run_command("echo 'Round once.' > NOTES.md"),
        {"text": "Each line was rounded **before** the sum. It is now exact.", "gate": "answer"},
    ]
    window.type("Invoice totals are a cent off when a line has a discount. Find the cause.")
    window.see("One thing blocks this send")
    assert not window.composer.send_button.isEnabled()
    screenshot(window.frame, "blocked")
    window.click(window.dock.watch.preflight.blockers[0].fix.label)
    window.wait_for_preflight("Ready")
    screenshot(window.frame, "empty")
    for fact in ("Agent", "Model", "Instructions", "Authority"):
        window.click(fact)
        window.until(lambda: window.front() is not window.frame)
        screenshot(window.frame, fact.lower())
        window.front().dismiss()

    window.type("\n" + script(*steps))
    window.click("Send")
    [edit] = window.until(lambda: window.activity.actions)
    window.until(lambda: window.bench.sidebar.count.text() == "1")
    window.until(lambda: window.buttons(edit.labels["allow"]))
    assert (repository / "totals.py").read_text() == TOTALS
    screenshot(window.frame, "approval")
    window.click(edit.labels["allow"])

    [command] = window.until(lambda: [each for each in window.activity.actions if each.command])
    window.until(lambda: window.buttons(command.labels["allow_project"]))
    assert not (repository / "NOTES.md").exists()
    window.click(command.labels["allow"])

    window.see("Each")
    assert "now exact" not in window.text()
    assert window.buttons("Stop")
    screenshot(window.frame, "streaming")
    model_server.open_gate("answer")
    window.see("It is now exact.")

    window.click("Review")
    window.until(lambda: window.bench.desk.evidence.changes.listed)
    # With no window manager, nothing gives the focus back after a dialog.
    window.frame.come_forward()
    window.until(lambda: not window.bench.open_thread.unread)
    files = window.bench.desk.evidence.changes.view.files
    assert set(files) == {"NOTES.md", "totals.py"}
    lines = lines_of(window.until(lambda: files["totals.py"].patch).parts)
    changed = [(line.number, line.text) for line in lines if line.kind != "context"]
    assert changed == [(8, ROUNDED), (8, EXACT)]
    assert window.activity.last.status == "succeeded"
    assert window.composer.editor.text() == ""
    assert model_server.times_sent("Invoice totals are a cent off") == 1
    screenshot(window.frame, "changes")

    window.frame.resize(900, 600)
    window.until(window.bench.sidebar.isHidden)
    screenshot(window.frame, "narrow-changes")
    window.click("Close the evidence pane")
    assert window.bench.sidebar.isVisible()
    assert window.frame.centralWidget().minimumSizeHint().width() <= 900
    screenshot(window.frame, "narrow")
