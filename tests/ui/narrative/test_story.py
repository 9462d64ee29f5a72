from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtGui import QImage, QPainter

from treadle.ui.narrative.documents import Typesetter, plain_text
from treadle.ui.narrative.row_layout import RowLayout, Tint
from treadle.ui.narrative.story import Present, Reading, StoryTeller, steps_key
from treadle_engine.contracts import narrative
from treadle_engine.contracts.actions import Action
from treadle_engine.contracts.base import Problem
from treadle_engine.contracts.evidence import Change, ReportedDiff, Skipped, Usage

START = datetime(2026, 3, 2, 14, 2, tzinfo=UTC)
END = START + timedelta(seconds=102)


class Items(list):
    def add(self, kind, text="", **fields):
        number = len(self) + 1
        usual = {"id": f"item{number}", "run": "run", "at": START, "text_length": len(text)}
        self.append(kind(position=number, version=number, text=text, **usual | fields))

    def header(self, status="succeeded", ended_at=END):
        self.add(narrative.RunItem, number=3, agent="Codex", status=status, ended_at=ended_at)

    def say(self, text, **fields):
        self.add(narrative.MessageItem, text, role="agent", **fields)

    def tool(self, tool, text="", status="completed", **fields):
        self.add(narrative.ToolItem, text, tool=tool, status=status, **fields)

    def action(self, **fields):
        usual = {"id": "a", "kind": "approval", "thread": "t", "run": "run", "opened_at": START}
        options = {"options": ["allow"], "labels": {"allow": "Allow"}, "title": "Run it?"}
        self.add(narrative.ActionItem, action=Action(**usual | options | fields))

    def evidence(self, **fields):
        usual = {"status": "succeeded", "error": None, "changes": [], "skipped": [], "usage": None}
        self.add(narrative.EvidenceItem, **usual | fields)

    def rows(self, reading=None, **present):
        return StoryTeller().tell(self, reading or Reading(), Present(END, **present)).rows

    def lines(self, reading=None, **present):
        texts = (plain_text(row.body) for row in self.rows(reading, **present) if row.body)
        return [" ".join(text.split()) for text in texts]


@pytest.fixture
def items():
    return Items()


@pytest.fixture
def finished(items):
    items.header()
    items.say("Looking.")
    items.tool("read", paths=["a.py"])
    items.tool("command", command="pytest", exit_code=1)
    items.add(narrative.ReasoningItem, "**Rounding** is the cause")
    items.say("Fixed.")
    items.evidence()
    items.say("One more thing.")
    return items


def test_a_finished_run_folds_but_keeps_failures_and_late_updates(finished):
    assert finished.lines() == [
        "Run 3 Codex · worked 1 min 42 s",
        "Read 1 file",
        "Ran pytest exit 1",
        "Fixed.",
        "No changes",
        "One more thing.",
    ]


def test_a_run_with_nothing_to_show_ends_in_a_quiet_line(items):
    items.evidence(usage=Usage(input_tokens=12_345))
    [row] = items.rows()
    assert (plain_text(row.body), row.boxes) == ("No changes", ())


def test_a_folded_run_opens_again(finished):
    lines = finished.lines(Reading(folds={steps_key("run"): True}))
    assert lines[1:4] == ["Read 1 file", "Looking.", "Read a.py"]


def test_a_run_that_is_being_read_keeps_its_shape(finished):
    assert finished.lines(Reading(seen_open={"run"}))[1:3] == ["Looking.", "Read a.py"]


def test_a_run_that_did_not_succeed_stays_open_and_says_why(items):
    items.header("interrupted")
    for text in "abcd":
        items.say(text)
    items.evidence(status="interrupted", error=Problem(code="x", message="It exited.\nno quota"))
    assert items.lines() == [
        "Run 3 Codex · interrupted after 1 min 42 s",
        *"abcd",
        "It exited.",
        "no quota",
        "No changes",
    ]
    assert items.rows(offers={"run": ["continue"]})[-1].buttons[0].label == "Continue"


def test_neighbouring_calls_merge_around_edits_and_failures(items):
    for path in ("a", "b", "a"):
        items.tool("read", paths=[path])
    items.action(status="resolved", decided_by="authority")
    items.tool("search")
    items.tool("search")
    items.tool("read", paths=["c"], status="failed")
    diff = ReportedDiff(path="t.py", status="added", patch="+x", added=20, removed=0)
    items.tool("edit", diffs=[diff])
    items.tool("edit", diffs=[diff], status="declined")
    assert items.lines() == [
        "Read 2 files, searched twice",
        "Read c failed",
        "Created t.py +20",
        "Create t.py +20 declined",
    ]


def test_a_call_that_the_user_opened_stays_open_when_it_merges(items):
    items.tool("command", "first output", command="ls")
    items.tool("command", "second output", command="pwd")
    lines = items.lines(Reading(folds={"item1": True}))
    assert lines == ["Ran 2 commands", "Ran ls", "$ ls", "first output", "Ran pwd"]


def test_long_output_opens_to_its_start_and_its_end(items):
    items.tool("command", "".join(f"line {n}\n" for n in range(500)), command="make")
    brief = " ".join(items.lines(Reading(folds={"item1": True})))
    assert "line 0 " in brief
    assert "line 250 " not in brief
    assert brief.endswith("line 499")
    assert "line 250 " in " ".join(items.lines(Reading({"item1": True}, unabridged={"item1"})))


def test_a_command_is_not_called_running_while_it_waits_for_approval(items):
    items.tool("command", command="make", status="running")
    items.action(command="make", folder="/project", detail="To build.")
    assert items.lines() == ["Run it?", "To build.", "make", "In /project"]


@pytest.mark.parametrize(
    ("decision", "status", "lines"),
    [
        ("allow", "completed", ["Ran make"]),
        ("deny", "declined", ["Run make declined"]),
        ("deny", "completed", ["Ran make", "Decided. make"]),
        ("allow_project", "completed", ["Ran make now always allowed in this project"]),
    ],
)
def test_a_decision_is_not_told_twice(items, decision, status, lines):
    items.tool("command", command="make", status=status)
    items.action(command="make", status="resolved", decision=decision, outcome="Decided.")
    assert items.lines() == lines


def test_an_approval_that_no_call_tells_of_keeps_its_line(items):
    items.action(command="make", status="resolved", decision="allow", outcome="Decided.")
    assert items.lines() == ["Decided. make"]


def test_the_home_folder_is_a_tilde_except_in_a_command(items):
    items.tool("read", paths=[f"{Path.home()}/notes.md"])
    items.action(command=f"ls {Path.home()}", folder=f"{Path.home()}/code")
    assert items.lines() == ["Read ~/notes.md", "Run it?", f"ls {Path.home()}", "In ~/code"]


def test_changes_that_could_not_be_looked_for_are_unknown(items):
    items.evidence(skipped=[Skipped(path=".", reason="The folder is gone.")])
    assert items.lines() == ["Unknown The folder is gone."]


def test_an_approval_shows_all_of_a_long_command(items):
    command = "rm -rf x" + "\n" * 5000 + "echo " + "y" * 100_000
    items.action(command=command)
    rows = [row for row in items.rows() if "/command/" in row.key]
    shown = "".join(("" if row.continues else "\n") + plain_text(row.body) for row in rows)
    assert shown == f"\n{command}"
    assert items.lines()[-1] == "5,001 lines"


def test_evidence_keeps_others_changes_apart(items):
    own = Change(path="a.py", status="modified", added=4, removed=3, binary=False)
    other = own.model_copy(update={"path": "notes.md", "meanwhile": True, "removed": 0})
    items.evidence(
        changes=[own, other],
        skipped=[Skipped(path="big.bin", reason="too large")],
    )
    assert items.lines() == [
        "1 file +4 −3",
        "a.py",
        "1 file also changed meanwhile",
        "notes.md +4",
        "big.bin too large",
    ]


def test_a_quiet_run_says_for_how_long_and_offers_a_restart(items):
    items.header("running", ended_at=None)
    present = {"quiet": {"run": 130}, "offers": {"run": ["restart"]}}
    assert items.lines(**present)[0] == "Run 3 Codex · quiet for 2 min 10 s"
    assert items.rows(**present)[-1].buttons[0].label == "Restart"


@pytest.mark.parametrize(("delivery", "buttons"), [("delivered", []), ("failed", ["Send again"])])
def test_a_steer_is_marked_and_can_be_sent_again_when_not_taken(items, delivery, buttons):
    items.add(narrative.MessageItem, "use tabs", role="user", steer=True, delivery=delivery)
    assert items.lines()[-1].startswith("Steer")
    assert [button.label for button in items.rows()[-1].buttons] == buttons


def test_a_long_request_is_abridged_until_asked_for(items):
    items.add(narrative.MessageItem, "Why?\n" + "a log line\n" * 500 + "Thanks", role="user")
    assert items.lines()[-1].endswith("characters not shown")
    assert items.lines(Reading(unabridged={"item1"}))[-1].endswith("Thanks")


def test_an_unknown_event_is_shown_folded(items):
    items.add(narrative.UnknownItem, "<b>body</b>", name="x/y")
    assert items.lines() == ["Unrecognised event x/y"]
    assert items.lines(Reading(folds={"item1": True}))[1] == "<b>body</b>"


def test_streaming_changes_only_the_last_row():
    text = "A paragraph.\n\n" * 50 + "```py\n" + "x = 1\n" * 100 + "y"
    before, after = Items(), Items()
    before.say(text)
    after.say(f"{text} = 2")
    same = [old == new for old, new in zip(before.rows(), after.rows(), strict=True)]
    assert same == [True] * (len(same) - 1) + [False]


FRAGMENTS = [
    *(
        "| a | b |\n|-|-|\n",
        "| `x` |",
        "```",
        "```c\n",
        "> ",
        "- ",
        "1. ",
        "# ",
        "---",
        "**",
        "[a](b)",
    ),
    *("\n", "\n\n", "\r", "\t", "  ", "word", "שלום", "😀", "\u202e", "\u2029", "\ufdd0", "&#27;"),
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join), st.integers(200, 760))
def test_any_text_lays_out_and_paints(text, width):
    items = Items()
    items.say(text)
    items.add(narrative.MessageItem, text, role="user")
    items.add(narrative.ReasoningItem, text)
    diff = ReportedDiff(path=text, patch=text, added=1, removed=0)
    items.tool("command", text, command=text, diffs=[diff])
    items.action(title=text, command=text, diffs=[diff])
    image = QImage(width, 50, QImage.Format.Format_RGB32)
    typesetter = Typesetter()
    for row in items.rows(Reading(folds={item.id: True for item in items})):
        layout = RowLayout(row, width, typesetter, form_height=None)
        assert layout.height > 0
        with QPainter(image) as painter:
            layout.paint(painter, [Tint(0, 3, "selection")])


def test_waiting_for_the_user_is_not_counted_as_work(items):
    items.add(
        narrative.RunItem,
        number=1,
        agent="Codex",
        status="succeeded",
        ended_at=END,
        waited_seconds=95,
    )
    assert items.lines() == ["Run 1 Codex · worked 7 s"]


def test_a_call_is_left_out_for_what_it_is_and_never_for_its_title(items):
    items.tool("proposal", title="Asked another thread")
    items.tool("other", title="Proposed a message")
    assert items.lines() == ["Proposed a message"]
