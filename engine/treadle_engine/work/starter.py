"""One run's way from the head of its queue to the agent, with no step back after the intent."""

import json
from dataclasses import dataclass

from treadle_engine.contracts.base import Problem
from treadle_engine.contracts.errors import OUT_OF_REACH, Code, TreadleError
from treadle_engine.contracts.host import OpenSession, Prompt, Snapshot
from treadle_engine.contracts.host_links import waiting_for_host
from treadle_engine.contracts.preflight import Preflight
from treadle_engine.delivery import deliveries, queue
from treadle_engine.store.store import Store
from treadle_engine.store.tables import ATTEMPTS, RUNS, SESSIONS, THREADS, ThreadRow
from treadle_engine.store.transaction import Transaction, new_id
from treadle_engine.threads import attempts, runs
from treadle_engine.threads.attempts import Fence
from treadle_engine.threads.records import RunStarted
from treadle_engine.work import findings
from treadle_engine.work.agents import mark_signed_out
from treadle_engine.work.attachments.handover import hand_over
from treadle_engine.work.carriers import Carrier, Carriers
from treadle_engine.work.ending import attempt_of, end_turn, return_to_queue
from treadle_engine.work.hooks import Hooks
from treadle_engine.work.hosts.service import Hosts
from treadle_engine.work.instructions import PROJECT_INSTRUCTIONS, digests_of
from treadle_engine.work.message_findings import Outgoing
from treadle_engine.work.placement import free_places, host_of
from treadle_engine.work.preflight import Checked, Preflights
from treadle_engine.work.projects import workspace_of
from treadle_engine.work.reach import until_back
from treadle_engine.work.routes.blame import blaming_route
from treadle_engine.work.settler import Settler
from treadle_engine.work.tasks import Tasks
from treadle_engine.work.tool_guide import tool_offer

# Found only by opening the session, and so remembered for preflight to show.
_OBSTACLES = {
    Code.CONTEXT_LOST,
    Code.OPEN_ELSEWHERE,
    Code.MODEL_UNSUPPORTED,
    Code.AUTHORITY_UNSUPPORTED,
}
_BLOCKERS = {*_OBSTACLES, Code.SIGN_IN_REQUIRED, Code.WORKSPACE_MISSING}


@dataclass(frozen=True)
class _Claim:
    run: str
    delivery: str
    terms: OpenSession
    fence: Fence
    warm: Carrier | None


class Starter:
    def __init__(
        self,
        store: Store,
        hosts: Hosts,
        preflights: Preflights,
        carriers: Carriers,
        settler: Settler,
        hooks: Hooks,
        tasks: Tasks,
    ) -> None:
        self._store = store
        self._db = store.db
        self._hosts = hosts
        self._preflights = preflights
        self._carriers = carriers
        self._settler = settler
        self._hooks = hooks
        self._tasks = tasks

    async def start_next(self, thread_id: str, *, recheck: bool) -> None:
        thread = self._db.get(THREADS, thread_id)
        if (head := queue.head_of(self._db, thread_id)) is None:
            return
        content = deliveries.content_of(self._db, head)
        # Any secret in it was allowed at admission.
        message = Outgoing(attachments=tuple(content.attachment_ids), allow_secret=True)
        checked = await self._preflights.check_to_start(thread, message, recheck=recheck)
        with self._store.transaction() as tx:
            claim = self._claim(tx, thread, head.id, checked)
        if claim is None:
            return
        host = self._hosts.of_thread(thread)
        snapshot = await host.snapshot(claim.terms.workspace)
        try:
            carrier = await self._carrier(thread_id, claim)
        except TreadleError as error:
            if error.code in OUT_OF_REACH:
                raise
            self._refused(thread, claim, error)
            return
        carrier.abilities = checked.agent.probe.abilities if checked.agent.probe else ()
        attachments = await hand_over(host, self._db, content, carrier)
        with self._store.transaction() as tx:
            _commit_intent(tx, claim, carrier, snapshot)
            beside = beside_prompt(tx, checked.preflight, self._hooks)
        prompt = Prompt(message=head.id, text=content.text, beside=beside, attachments=attachments)
        try:
            await host.prompt(carrier.id, prompt)
        except TreadleError as error:
            if error.code in OUT_OF_REACH:
                self._tasks.spawn(self._tell_if_taken(host_of(self._db, thread_id), claim))
            else:
                self.give_up(thread_id, Problem(code=Code.AGENT_EXITED, message=error.message))
        else:
            self._tell_prompted(claim)

    async def _tell_if_taken(self, host: str, claim: _Claim) -> None:
        """With the link lost, the host says on its return whether it got the prompt."""
        await until_back(self._store, self._hosts, host)
        with waiting_for_host():
            is_taken = await self._hosts.connection(host).host.took(claim.delivery)
        run = self._db.find(RUNS, claim.run)
        # One that was taken back may have gone again, with a later attempt.
        if is_taken and run and run.attempt == claim.fence.attempt:
            self._tell_prompted(claim)

    def _tell_prompted(self, claim: _Claim) -> None:
        for listener in self._hooks.on_prompted:
            listener(claim.run)

    def give_up(self, thread: str, problem: Problem) -> None:
        """Fail the run that was being started. If there is none yet, block the next one."""
        with self._store.transaction() as tx:
            if run := runs.started_run(tx, thread):
                end_turn(tx, run, "failed", problem)
                tx.after_commit(lambda: self._settler.settle(run.id))
            elif head := queue.head_of(tx, thread):
                queue.set_hold(tx, head, "blocker", [findings.could_not_start(problem)])

    def wait_for_host(self, thread: str, problem: Problem) -> None:
        """The link was lost before the intent, so the run goes back to its queue."""
        blocker = self._hosts.blocker(host_of(self._db, thread))
        with self._store.transaction() as tx:
            run = runs.started_run(tx, thread)
            if run and run.status == "starting" and not attempt_of(tx, run).ending:
                return_to_queue(tx, run)
            if head := queue.head_of(tx, thread):
                queue.set_hold(tx, head, "blocker", [blocker or findings.could_not_start(problem)])

    def _claim(
        self, tx: Transaction, before: ThreadRow, delivery: str, checked: Checked
    ) -> _Claim | None:
        preflight, agent, access = checked
        thread, head = tx.get(THREADS, before.id), queue.head_of(tx, before.id)
        if head is None or head.id != delivery or _settings(thread) != _settings(before):
            return None
        if workspace_of(tx, thread) != preflight.workspace.path:
            return None
        if not preflight.ready:
            queue.set_hold(tx, head, "blocker", preflight.blockers)
            return None
        if self._hooks.hold_of(tx, thread):
            return None
        if blocker := self._hosts.blocker(host := self._hosts.name_of(thread)):
            queue.set_hold(tx, head, "blocker", [blocker])
            return None
        if free_places(tx, host) <= 0:
            queue.set_hold(tx, head, "cap")
            return None
        run = tx.get(RUNS, head.run)
        deliveries.claim(tx, [head.id])
        started = RunStarted(
            number=runs.next_number(tx, run),
            agent=agent.title,
            runs_commands=agent.profile.runs_commands,
            authority=thread.authority,
            model=preflight.model,
            route=preflight.route,
            instruction_digests=digests_of(preflight.instructions),
        )
        runs.start(tx, run, started)
        terms = OpenSession(
            carrier=new_id(),
            shelf=thread.id,
            launch=agent.launch,
            workspace=preflight.workspace.path,
            authority=thread.authority,
            model=preflight.model if access else thread.model,
            route=access,
            options=json.loads(thread.options),
            tools=tool_offer(thread, agent.profile),
            resume=tx.get(SESSIONS, thread.id).session,
        )
        warm = self._carriers.of_thread(thread.id)
        if warm is None or not warm.serves(terms):
            return _Claim(
                run.id, head.id, terms, attempts.start_attempt(tx, run, terms.carrier), None
            )
        fence = attempts.start_attempt(tx, run, warm.id, warm.fence.checkpoint)
        tx.after_commit(lambda: warm.carry(fence))
        return _Claim(run.id, head.id, terms, fence, warm)

    async def _carrier(self, thread: str, claim: _Claim) -> Carrier:
        carrier = claim.warm or await self._open(thread, claim)
        if carrier.exit_message:
            raise TreadleError(Code.AGENT_EXITED, carrier.exit_message)
        return carrier

    async def _open(self, thread: str, claim: _Claim) -> Carrier:
        host = host_of(self._db, thread)
        try:
            return await self._carriers.open(host, thread, claim.terms, claim.fence)
        except TreadleError as error:
            if error.code != Code.CONTEXT_LOST or self._db.get(SESSIONS, thread).had_turn:
                raise
        # A session that never had a turn holds nothing to lose.
        afresh = claim.terms.model_copy(update={"resume": None})
        return await self._carriers.open(host, thread, afresh, claim.fence)

    def _refused(self, thread: ThreadRow, claim: _Claim, error: TreadleError) -> None:
        route_url = claim.terms.route.url if claim.terms.route else None
        problem = blaming_route(Problem.of(error), route_url)
        if problem.code not in _BLOCKERS:
            self.give_up(thread.id, problem)
            return
        # The next dispatch meets the blocker in preflight, and holds the run with it.
        with self._store.transaction() as tx:
            return_to_queue(tx, tx.get(RUNS, claim.run))
            is_unchanged = _settings(tx.get(THREADS, thread.id)) == _settings(thread)
            if error.code == Code.SIGN_IN_REQUIRED:
                mark_signed_out(tx, thread)
            elif error.code in _OBSTACLES and is_unchanged:
                tx.update(SESSIONS, thread.id, obstacle=problem.model_dump_json())


def _commit_intent(tx: Transaction, claim: _Claim, carrier: Carrier, snapshot: Snapshot) -> None:
    deliveries.commit_intent(tx, claim.delivery)
    runs.move(tx, tx.get(RUNS, claim.run), "running")
    tx.update(ATTEMPTS, claim.fence.attempt, snapshot=snapshot.model_dump_json())
    tx.update(SESSIONS, carrier.thread, session=carrier.session)
    carrier.last_heard = tx.awake


def _settings(thread: ThreadRow) -> tuple[str | None, ...]:
    return thread.agent, thread.model, thread.route, thread.authority, thread.options


def beside_prompt(tx: Transaction, preflight: Preflight, hooks: Hooks) -> list[str]:
    """What the agent's session has not been told yet."""
    if preflight.agent.runs_commands:
        return []
    session, blocks = tx.get(SESSIONS, preflight.thread), []
    digest = digests_of(preflight.instructions).get(PROJECT_INSTRUCTIONS)
    if digest != session.instructions_digest:
        own = [source.text for source in preflight.instructions if source.path is None]
        text = "".join(own) or "(There are none any more.)"
        blocks.append(f"The user's standing instructions for this project:\n\n{text}")
    thread = tx.get(THREADS, preflight.thread)
    if session.recap:
        earlier = "the conversation so far" if thread.source else "this thread's earlier session"
        blocks.append(f"A recap of {earlier}:\n\n{session.recap}")
    return blocks + list(filter(None, (brief(tx, thread) for brief in hooks.briefers)))
