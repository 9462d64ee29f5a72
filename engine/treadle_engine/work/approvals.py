"""An agent's approvals and questions, as durable actions. Silence never approves."""

from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.actions import Action, ResolveAction
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.events import ApprovalAsked, QuestionAsked, ToolKind
from treadle_engine.contracts.host import Answer
from treadle_engine.store.clock import Clock, moment
from treadle_engine.store.tables import ACTIONS, ATTEMPTS, RUNS, THREADS, ActionRow, RunRow
from treadle_engine.store.transaction import Reader, Transaction, new_id
from treadle_engine.threads import actions, runs
from treadle_engine.work import authority
from treadle_engine.work.carriers import Carriers
from treadle_engine.work.ending import turn_is_live
from treadle_engine.work.hosts.service import Hosts
from treadle_engine.work.placement import host_of
from treadle_engine.work.projects import workspace_of
from treadle_engine.work.tasks import Tasks

_WANTS: dict[ToolKind, str] = {
    "command": "run a command",
    "edit": "change files",
    "read": "read a file",
    "search": "search",
    "fetch": "fetch from the network",
    "proposal": "address another thread",
    "other": "use a tool",
}
_ONCE = {"allow": "Allow", "deny": "Deny"}
_STANDING = {"allow_thread": "Always in this thread", "allow_project": "Always in this project"}
_QUESTION = {"answer": "Answer", "skip": "Skip"}
_OUTCOMES = {
    "allow": "You allowed it.",
    "allow_thread": "You allowed it, and always in this thread.",
    "allow_project": "You allowed it, and always in this project.",
    "deny": "You denied it.",
    "answer": "You answered.",
    "skip": "You skipped the question.",
}


class Approvals:
    def __init__(self, hosts: Hosts, carriers: Carriers, clock: Clock, tasks: Tasks) -> None:
        self._hosts = hosts
        self._carriers = carriers
        self._clock = clock
        self._tasks = tasks

    def ask(self, tx: Transaction, run: RunRow, asked: ApprovalAsked | QuestionAsked) -> None:
        start, thread = runs.start_of(tx, run), tx.get(THREADS, run.thread)
        assert start, "only a started run has an agent that asks"
        item, verdict = None, None
        if isinstance(asked, QuestionAsked):
            action = _question(tx, run, start.body.agent, asked)
        else:
            action, item = _approval(tx, run, start.body.agent, asked), asked.item
            # Lowering the authority takes hold at once. Raising it waits for the next run.
            held_to = authority.lower_of(start.body.authority, thread.authority)
            verdict = authority.judge(tx, thread, held_to, asked)
        row = actions.open_action(tx, action, attempt=run.attempt, request=asked.request, item=item)
        if run.status == "stopping" or not turn_is_live(tx, run):
            actions.lapse_actions(tx, "It came when no turn was at work.", ACTIONS.c.id == row.id)
            self._answer(tx, row, allow=False)
        elif verdict:
            option = "allow" if verdict.allow else "deny"
            actions.resolve_action(tx, row, option, verdict.by, verdict.outcome)
            self._answer(tx, row, allow=verdict.allow)
        _show_whether_waiting(tx, run.id)

    def withdraw(self, tx: Transaction, run: RunRow, request: str) -> None:
        asked = (ACTIONS.c.attempt == run.attempt, ACTIONS.c.request == request)
        actions.lapse_actions(tx, "The agent withdrew it.", *asked)
        _show_whether_waiting(tx, run.id)

    def resolve(
        self, tx: Transaction, row: ActionRow, action: Action, choice: ResolveAction, actor: Actor
    ) -> None:
        answers = _checked_answers(action, choice.answers) if choice.option == "answer" else {}
        actions.resolve_action(tx, row, choice.option, actor.id, _OUTCOMES[choice.option], answers)
        if choice.option in _STANDING and action.command:
            thread, whole_project = tx.get(THREADS, row.thread), choice.option == "allow_project"
            authority.add_rule(tx, thread, action.command, whole_project=whole_project)
        self._answer(tx, row, allow=allows(choice.option), answers=answers)
        _show_whether_waiting(tx, tx.get(ATTEMPTS, row.attempt).run)

    def _answer(
        self, tx: Transaction, row: ActionRow, *, allow: bool, answers: dict[str, str] | None = None
    ) -> None:
        carrier = self._carriers.named(
            host_of(tx, row.thread), tx.get(ATTEMPTS, row.attempt).carrier
        )
        if carrier is None or row.request is None:
            return
        # The time that the user took was not the agent's silence.
        carrier.last_heard = self._clock.awake()
        answer = Answer(request=row.request, allow=allow, answers=answers or {})
        host = self._hosts.of(carrier.host)
        # A host that is out of reach gets it from `answers_given` when it returns.
        tx.after_commit(lambda: self._tasks.spawn(host.answer(carrier.id, answer)))


def answers_given(db: Reader, run: RunRow) -> list[Answer]:
    decided = db.all(ACTIONS, ACTIONS.c.attempt == run.attempt, ACTIONS.c.status == "resolved")
    return [
        Answer(
            request=row.request,
            allow=allows(row.decision),
            answers=actions.read_action(db, row).answers if row.kind == "question" else {},
        )
        for row in decided
        if row.request
    ]


def allows(decision: str | None) -> bool:
    """What lapsed has no decision."""
    return decision not in (None, "deny", "skip")


def _approval(tx: Transaction, run: RunRow, agent: str, asked: ApprovalAsked) -> Action:
    thread = tx.get(THREADS, run.thread)
    labels = _ONCE | (_STANDING if authority.can_be_a_rule(tx, thread, asked) else {})
    subject = "" if asked.command or asked.diffs else asked.title
    return Action(
        id=new_id(),
        kind="approval",
        thread=run.thread,
        run=run.id,
        opened_at=moment(tx.now),
        title=f"{agent} wants to {_WANTS[asked.tool]}",
        detail="\n".join(filter(None, [subject, asked.reason])),
        command=asked.command,
        folder=asked.folder or workspace_of(tx, thread),
        diffs=asked.diffs,
        options=list(labels),
        labels=labels,
    )


def _question(tx: Transaction, run: RunRow, agent: str, asked: QuestionAsked) -> Action:
    return Action(
        id=new_id(),
        kind="question",
        thread=run.thread,
        run=run.id,
        opened_at=moment(tx.now),
        title=f"{agent} has a question",
        questions=asked.questions,
        options=list(_QUESTION),
        labels=_QUESTION,
    )


def _checked_answers(action: Action, answers: dict[str, str]) -> dict[str, str]:
    for question in action.questions:
        answer, choices = answers.get(question.id), [choice.id for choice in question.choices]
        if answer is None:
            message = f"The question “{question.id}” has no answer: {question.text}"
            raise TreadleError(Code.INVALID, message)
        if not question.takes_text and answer not in choices:
            message = f"The question “{question.id}” takes one of: {', '.join(choices)}."
            raise TreadleError(Code.INVALID, message)
    return {question.id: answers[question.id] for question in action.questions}


def _show_whether_waiting(tx: Transaction, run_id: str) -> None:
    run = tx.get(RUNS, run_id)
    # The agent does not wait for a proposal.
    waiting = bool(actions.open_actions(tx, ACTIONS.c.run == run.id, ~actions.IS_PROPOSAL))
    if run.status == ("running" if waiting else "waiting"):
        runs.move(tx, run, "waiting" if waiting else "running")
