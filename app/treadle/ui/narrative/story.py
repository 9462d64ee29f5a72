"""Turns a window of items into rows."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from treadle.ui.narrative import (
    absence_rows,
    action_rows,
    item_rows,
    job_rows,
    proposal_rows,
    relay_rows,
    relay_telling,
    run_rows,
    tool_rows,
)
from treadle.ui.narrative.decisions import fold_decisions
from treadle.ui.narrative.deliveries import answered_delivery
from treadle.ui.narrative.grouping import foldable, is_child, neighbours, worth_telling
from treadle.ui.narrative.intents import Allow
from treadle.ui.narrative.post_rows import post_rows
from treadle.ui.narrative.recap_rows import recap_rows
from treadle.ui.narrative.rows import Row, indented
from treadle.ui.remote.absence import Absence
from treadle.ui.work.standing import Standing
from treadle_engine.contracts.attention import News
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.narrative import (
    ActionItem,
    EvidenceItem,
    Item,
    JobItem,
    MessageItem,
    NoteItem,
    PlanItem,
    PostItem,
    ReasoningItem,
    RelayItem,
    RunItem,
    ToolItem,
    UnknownItem,
)
from treadle_engine.contracts.relay import RelayProgress
from treadle_engine.contracts.runs import Offer, Run


@dataclass
class Reading:
    """What the user has done with one thread's narrative."""

    folds: dict[str, bool] = field(default_factory=dict)
    """What they opened or closed."""
    seen_open: set[str] = field(default_factory=set)
    """Runs whose steps they have had on screen, which therefore do not fold by themselves."""
    unabridged: set[str] = field(default_factory=set)
    """Items of which they asked to see all."""
    answers: dict[str, dict[str, str]] = field(default_factory=dict)
    """Not yet sent, by action and question."""
    refusals: dict[Allow, proposal_rows.Refusal] = field(default_factory=dict)
    """Why their last Allow sent nothing."""
    news: News | None = None
    """What was unread when they opened it."""
    undelivered: str | None = None
    """The run in which they have decided something since its host went out of reach."""


@dataclass(frozen=True)
class Present:
    """What is true now, and in no item."""

    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    plain_output: bool = False
    offers: Mapping[str, Sequence[Offer]] = field(default_factory=dict)
    quiet: Mapping[str, float] = field(default_factory=dict)
    standings: Mapping[str, Standing] = field(default_factory=dict)
    """All three by run."""
    tails: Mapping[str, str] = field(default_factory=dict)
    """The end of a job's output, by item."""
    deliveries: Mapping[str, RelayProgress] = field(default_factory=dict)
    sequels: Mapping[str, str] = field(default_factory=dict)
    """What a child has done since, by delivery."""
    is_at_rest: bool = False
    """The thread's end is loaded, and no run is under way or queued."""
    host: str = LOCAL_HOST
    absence: Absence | None = None
    latest: Run | None = None
    """The run that is under way, else the one that ended last."""


@dataclass
class Story:
    rows: list[Row] = field(default_factory=list)
    open_runs: dict[str, tuple[int, int]] = field(default_factory=dict)
    """The first and last position of each run that is shown in full."""
    hidden: dict[str, str] = field(default_factory=dict)
    """For an item that has no row, the key of the fold that would bring it out."""
    positions: dict[str, int] = field(default_factory=dict)
    """Where each action's rows stand, which for a renewed proposal is not its own position."""


def steps_key(run: str) -> str:
    return f"{run}/steps"


class _Told(NamedTuple):
    recipe: tuple[object, ...]
    """The function that built the rows, and its arguments."""
    rows: list[Row]


class StoryTeller:
    """Keeps each item's rows from one telling to the next, unless the item changed."""

    def __init__(self) -> None:
        self._told: dict[str, _Told] = {}
        self._earlier: dict[str, _Told] = {}
        """The telling before, while another is under way."""
        self._reading = Reading()
        self._present = Present()
        self._remarks: dict[str, str] = {}
        self._reverted: dict[str, job_rows.Reverted] = {}
        self._children: set[str] = set()
        """The deliveries of those that have rows."""

    def tell(self, items: Sequence[Item], reading: Reading, present: Present) -> Story:
        self._reading, self._present = reading, present
        self._earlier, self._told = self._told, {}
        self._reverted = job_rows.reverted_runs(items)
        self._children = {item.delivery for item in items if is_child(item)}
        story = Story()
        if items:
            told = self._leave_out_needless(items, story)
            self._add_items(told, story)
            self._add_recap(told, items[0].position, story)
            story.rows += self._closing_rows(items)
        self._earlier = {}
        return story

    def tell_more(self, story: Story, item: Item) -> bool:
        """Tell only a reply or a thought at the story's end that has grown. False for all else."""
        is_streamed = item.kind == "reasoning" or (item.kind == "message" and item.role == "agent")
        before = self._told[item.id].rows if item.id in self._told else []
        if not (is_streamed and before and story.rows and story.rows[-1] is before[-1]):
            return False
        story.rows = story.rows[: -len(before)] + self._item_rows(item)
        return True

    def _leave_out_needless(self, items: Sequence[Item], story: Story) -> list[Item]:
        """Returns the rest, in the order in which they are told."""
        plain_output = self._present.plain_output
        needless, self._remarks = fold_decisions(items, plain_output=plain_output)
        if plain_output:
            # When the message is itself the command, a line for it would only repeat that.
            needless |= {item.id for item in items if item.kind == "tool"}
        needless |= relay_telling.needless_items(items)
        needless -= self._reading.folds.keys()
        story.hidden = {item: item for item in needless}
        items = relay_telling.renewed_in_place(items)
        story.positions = {item.id: item.position for item in items if item.kind == "action"}
        return [item for item in worth_telling(items) if item.id not in needless]

    def _fold_runs(self, items: Sequence[Item], story: Story) -> dict[str, Row]:
        """Returns the line that opens or closes a run's steps, by the run's header."""
        runs: dict[str, list[Item]] = defaultdict(list)
        for item in items:
            if item.run:
                runs[item.run].append(item)
        folds = self._reading.folds
        summaries: dict[str, Row] = {}
        for run, members in runs.items():
            header, steps = foldable(members)
            key, seen = steps_key(run), run in self._reading.seen_open
            is_open = header is None or folds.get(key, seen)
            if is_open:
                story.open_runs[run] = (members[0].position, members[-1].position)
            else:
                story.hidden |= {step.id: key for step in steps}
            # A run that was watched keeps its shape, since a new row would move its text.
            if header and (not seen or key in folds):
                [summaries[header.id]] = self._kept(key, _steps_head, header, key, steps, is_open)
        return summaries

    def _add_items(self, items: Sequence[Item], story: Story) -> None:
        summaries = self._fold_runs(items, story)
        proposed = relay_telling.open_proposals(items)
        for group in neighbours([item for item in items if item.id not in story.hidden]):
            if is_child(group[0]):
                story.rows += self._children_rows(group)
            elif len(group) > 1:
                self._add_group(group, story)
            else:
                story.rows += self._item_rows(group[0])
            if len(proposed) > 1 and group[0] is proposed[-1]:
                allow = proposal_rows.allowing(*(each.action for each in proposed))
                refusal = self._reading.refusals.get(allow)
                story.rows += proposal_rows.allow_all_rows(proposed, refusal)
            if summary := summaries.get(group[0].id):
                story.rows.append(summary)

    def _add_recap(self, items: Sequence[Item], first_loaded: int, story: Story) -> None:
        news = self._reading.news
        unread = news.first_position if news else None
        if news and unread and unread >= first_loaded and _is_news(news, items):
            number = bisect_left(story.rows, unread, key=lambda row: row.position)
            if number < len(story.rows):
                story.rows[number:number] = recap_rows(news, story.rows[number].position)

    def _closing_rows(self, items: Sequence[Item]) -> list[Row]:
        """What stands below the last item: an absent host, a quiet agent, a report that is due."""
        present, last = self._present, items[-1]
        rows: list[Row] = []
        if present.absence and (live := present.latest) and live.ended_at is None:
            undelivered = live.id == self._reading.undelivered
            rows += absence_rows.live_rows(live, last.position, present.absence, undelivered)
        elif (run := last.run or "") in present.quiet:
            offers = present.offers.get(run, ())
            rows += run_rows.quiet_rows(run, last.position, present.quiet[run], offers)
        if present.is_at_rest and relay_telling.is_report_due(items, present.deliveries):
            rows += relay_rows.report_rows(last.position)
        return rows

    def _add_group(self, group: Sequence[Item], story: Story) -> None:
        calls = tuple(call for call in group if call.kind == "tool")
        key = f"{calls[0].id}/group"
        folds = self._reading.folds
        is_open = folds.get(key, any(folds.get(call.id) for call in calls))
        story.rows += self._kept(key, _group_head, key, calls, is_open)
        for call in calls:
            if is_open:
                story.rows += self._call_rows(call, _group_member)
            else:
                story.hidden[call.id] = key

    def _children_rows(self, group: Sequence[Item]) -> list[Row]:
        children = [item for item in group if item.kind == "relay"]
        progress = [self._present.deliveries.get(each.delivery) for each in children]
        opened = [self._reading.folds.get(each.id, False) for each in children]
        since = [self._present.sequels.get(each.delivery, "") for each in children]
        return self._kept(group[0].id, relay_rows.children_rows, children, progress, opened, since)

    def _post_rows(self, post: PostItem, is_open: bool) -> list[Row]:
        if (delivery := answered_delivery(post)) is None:
            return self._kept(post.id, post_rows, post)
        progress = self._present.deliveries.get(delivery)
        folded = is_open if delivery in self._children else None
        return self._kept(post.id, relay_rows.answer_rows, post, post.relayed, progress, folded)

    def _action_rows(self, item: ActionItem, is_open: bool) -> list[Row]:
        action, key = item.action, item.id
        if action.proposal and action.status == "open":
            refusal = self._reading.refusals.get(proposal_rows.allowing(action))
            return self._kept(key, proposal_rows.card_rows, item, action.proposal, refusal)
        if action.proposal:
            return self._kept(key, proposal_rows.decided_rows, item, action.proposal, is_open)
        if action.status == "open":
            answers = dict(self._reading.answers.get(action.id, {}))
            return self._kept(key, action_rows.card_rows, item, answers, self._present.host)
        return self._kept(key, action_rows.decided_rows, item, is_open, self._present.host)

    def _call_rows(self, call: ToolItem, build: Callable[..., list[Row]]) -> list[Row]:
        is_open = self._reading.folds.get(call.id, False)
        whole, remark = call.id in self._reading.unabridged, self._remarks.get(call.id, "")
        return self._kept(call.id, build, call, is_open, whole, remark, self._present.host)

    def _item_rows(self, item: Item) -> list[Row]:
        present, key = self._present, item.id
        is_open = self._reading.folds.get(key, False)
        match item:
            case MessageItem():
                whole = key in self._reading.unabridged
                return self._kept(key, item_rows.message_rows, item, present.plain_output, whole)
            case PostItem():
                return self._post_rows(item, is_open)
            case RelayItem():
                progress = present.deliveries.get(item.delivery)
                return self._kept(key, relay_rows.sent_rows, item, progress, is_open)
            case RunItem():
                quiet = present.quiet.get(item.run or "")
                return [run_rows.header_row(item, present.now, quiet, present.absence)]
            case ReasoningItem():
                return self._kept(key, item_rows.reasoning_rows, item, is_open)
            case ToolItem():
                return self._call_rows(item, tool_rows.tool_rows)
            case PlanItem():
                return self._kept(key, item_rows.plan_rows, item)
            case ActionItem():
                return self._action_rows(item, is_open)
            case NoteItem():
                return self._kept(key, item_rows.note_rows, item)
            case UnknownItem():
                return self._kept(key, item_rows.unknown_rows, item, is_open)
            case EvidenceItem():
                offers = present.offers.get(item.run or "", ())
                standing = present.standings.get(item.run or "")
                reverted = self._reverted.get(item.run or "")
                if present.absence:
                    is_latest = present.latest is not None and present.latest.id == item.run
                    build = run_rows.unreachable_evidence_rows
                    return self._kept(key, build, item, reverted, present.absence, is_latest)
                return self._kept(key, run_rows.evidence_rows, item, offers, standing, reverted)
            case JobItem():
                tell = job_rows.unreachable_job_rows if present.absence else job_rows.job_rows
                return self._kept(key, tell, item, present.tails.get(key, ""))

    def _kept(self, key: str, build: Callable[..., list[Row]], *arguments: Any) -> list[Row]:
        recipe = (build, *arguments)
        told = self._earlier.get(key)
        if told is None or told.recipe != recipe:
            told = _Told(recipe, build(*arguments))
        self._told[key] = told
        return told.rows


def _steps_head(header: RunItem, key: str, steps: list[Item], is_open: bool) -> list[Row]:
    return [run_rows.steps_row(header, key, steps, is_open)]


def _group_head(key: str, calls: Sequence[ToolItem], is_open: bool) -> list[Row]:
    return [tool_rows.group_row(key, calls, is_open)]


def _group_member(
    call: ToolItem, is_open: bool, unabridged: bool, remark: str, host: str
) -> list[Row]:
    return indented(tool_rows.tool_rows(call, is_open, unabridged, remark, host))


def _is_news(news: News, items: Sequence[Item]) -> bool:
    """Jobs and remarks alone, such as a worktree's preparation, are nothing to catch up on."""
    is_slight = any(item.id == news.first_item and item.kind in ("job", "note") for item in items)
    return bool(news.runs or news.open_actions) or not is_slight
