"""A day's work, through each state of the screen. `scripts/screenshots` photographs it."""

import pytest

from tests.support.repositories import make_repository
from treadle_engine.contracts import operations

ROUNDED = "    return round(gross * line.factor, 2)"
EXACT = "    return gross * line.factor"
TOTALS = f"""\
def line_amount(line):
    gross = line.price * line.qty
{ROUNDED}


def total(lines):
    return round(sum(map(line_amount, lines)), 2)
"""
REQUEST = "Invoice totals are a cent off when a line has a discount. Find the cause and fix it."
ANSWER = """\
Each line was rounded **before** the sum, so the errors added up. Lines now keep full precision, \
and `total()` rounds once.

| Invoice | Before | After |
|---|---|---|
| 3 lines, 15% off | 25.47 | 25.48 |
| 12 lines, 7% off | 111.48 | 111.49 |

```python
def line_amount(line):
    return line.price * line.qty * line.factor
```
"""
NOTES = "Write the release notes for 2.4."
LONG_ANSWER = "\n\n".join(
    f"## {area}\n\n" + f"{area} now keep full precision until the total is shown. " * 6
    for area in ("Invoices", "Credit notes", "Refunds", "Quotes", "Statements", "Exports")
)
PRICING = "Shorten the copy on the pricing page."

pytestmark = pytest.mark.usefixtures("codex")


def test_each_state_of_the_screen(window, call, codex, home, scripts, model_server, screenshot):
    def new_thread(folder, title):
        project = call(operations.PROJECT_ADD, path=str(folder)).id
        return call(operations.THREAD_NEW, project=project, title=title, agent="codex")

    def shoot(name):
        screenshot(window.frame, name)

    files = {"totals.py": TOTALS, "AGENTS.md": "Money is Decimal, never float.\n"}
    ledger = make_repository(home / "code/ledger-api", files)
    website = make_repository(home / "code/website", {"pricing.md": "# Pricing\n"})
    scripts[REQUEST] = [
        *codex.edit_file(ledger / "totals.py", ROUNDED, EXACT),
        {"text": ANSWER, "gate": "answer"},
    ]
    scripts[NOTES] = [{"text": LONG_ANSWER}]
    scripts[PRICING] = [{"status": 402, "text": "This account has no credit left."}]
    window.frame.resize(1440, 800)
    window.see("Codex")
    shoot("first-launch")

    pricing = new_thread(website, "Pricing page copy")
    notes = new_thread(ledger, "Write release notes")
    rounding = new_thread(ledger, "Fix rounding in invoices")
    window.open_thread(rounding, "Blocked")
    window.type(REQUEST)
    shoot("blocked")
    call(operations.AGENT_ENABLE, agent="codex")

    window.open_thread(pricing)
    shoot("empty")
    window.send(PRICING)
    window.until(lambda: window.activity.last and window.activity.last.status == "failed")
    window.see("credit")
    shoot("failed")

    window.open_thread(notes)
    window.send(NOTES)
    window.until(lambda: window.activity.last and window.activity.last.status == "succeeded")
    window.see("Exports now keep")
    shoot("long-text")

    window.open_thread(rounding)
    window.send("")
    [edit] = window.until(lambda: window.activity.actions)
    window.until(lambda: window.buttons(edit.labels["allow"]))
    shoot("approval")
    window.click(edit.labels["allow"])
    window.see("Each")
    shoot("streaming")
    model_server.open_gate("answer")

    window.click("Review")
    diffs = window.bench.desk.evidence.changes.view
    window.until(lambda: diffs.files and all(file.patch for file in diffs.files.values()))
    window.until(lambda: not window.activity.thread.unread)
    window.see("111.49")
    window.see("None set up")
    assert "SCRIPT:" not in window.text() and str(home) not in window.text()
    shoot("changes")
    window.click("Close the evidence pane")
    window.frame.resize(900, 600)
    shoot("narrow")
