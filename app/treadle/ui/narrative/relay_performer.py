"""Carries out the intents about proposals and deliveries."""

from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from treadle.ui import on_demand
from treadle.ui.failures import is_engine_lost
from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.narrative import intents
from treadle.ui.narrative.accessibility import announce
from treadle.ui.narrative.other_threads import OtherThreads
from treadle.ui.narrative.presses import Presses
from treadle.ui.narrative.proposal_rows import Refusal
from treadle.ui.narrative.text import first_line
from treadle.ui.narrative.visits import Visit
from treadle.ui.relay.refusal import findings_of, kept_apart
from treadle_engine.contracts import operations
from treadle_engine.contracts.actions import Proposal
from treadle_engine.contracts.agents import ListAgents
from treadle_engine.contracts.base import PageRequest
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.preflight import Fix
from treadle_engine.contracts.relay import Approval, ApproveProposals, ChangeRelay, ResendRelay
from treadle_engine.contracts.runs import Send

_REPORT_REQUEST = (
    "Your children have ended. Read their results, and report on each: what it did, "
    "what its checks show, and what is left to do."
)


class RelayPerformer(QObject):
    refusals_changed = Signal()

    def __init__(self, link: EngineLink, view: QWidget, others: OtherThreads) -> None:
        super().__init__(view)
        self._link = link
        self._view = view
        self._presses = Presses(link, self)
        self._others = others
        self._refused: dict[str, tuple[Visit, object]] = {}
        """By thread, with the agents and pairs as they were at its refusal."""
        self._checker = Refresher(link, self, self._drop_outdated_refusals)
        link.changed.connect(self._note_change)

    def perform(self, intent: intents.RelayIntent, visit: Visit) -> None:
        self._presses.answer(intent, partial(self._perform, intent, visit))

    async def _perform(self, intent: intents.RelayIntent, visit: Visit) -> None:
        link, thread = self._link, visit.pages.thread
        match intent:
            case intents.Allow():
                await self._allow(intent, visit)
            case intents.EditProposal(action):
                for item in self._others.retitled_items(visit.pages.items):
                    if item.kind == "action" and item.action.id == action and item.action.proposal:
                        self._edit(thread, action, item.action.proposal)
            case intents.ApplyFix(written):
                await on_demand.call_fix(link, Fix.model_validate_json(written))
                visit.reading.refusals.clear()
                self.refusals_changed.emit()
            case intents.TakeRelayOffer(delivery, "cancel"):
                await link.call(operations.RELAY_CANCEL, ChangeRelay(delivery=delivery))
            case intents.TakeRelayOffer(delivery, "resend"):
                await self._resend(delivery)
            case intents.AskForReport():
                await link.call(operations.THREAD_SEND, Send(thread=thread, text=_REPORT_REQUEST))

    def _edit(self, thread: str, action: str, proposal: Proposal) -> None:
        host = self._others.host_of(proposal.target or thread)
        explain = partial(self._explain, proposals=[proposal], thread=thread)
        on_demand.ProposalSheet(
            self._link, self._view, thread, action, proposal, host, explain
        ).open()

    async def _allow(self, intent: intents.Allow, visit: Visit) -> None:
        approvals = [Approval(action=action, digest=digest) for action, digest in intent.proposals]
        try:
            await self._link.call(operations.RELAY_APPROVE, ApproveProposals(proposals=approvals))
        except TreadleError as error:
            if is_engine_lost(error):
                raise
            refusal = await self._explain(error, _proposals(intent, visit), visit.pages.thread)
            self._refused[visit.pages.thread] = visit, await self._agents_and_pairs()
            visit.reading.refusals = {intent: refusal}
            announce(self._view, " ".join(["Not sent.", *(each.message for each in refusal)]))
            self.refusals_changed.emit()

    async def _explain(
        self, error: TreadleError, proposals: list[Proposal], thread: str
    ) -> Refusal:
        if error.code == Code.OTHER_PROJECT and not error.blockers:
            return await self._pairs_needed(proposals, thread) or tuple(findings_of(error, ""))
        # Of several, the refusal begins with the title of the agent that it is about.
        named = [each for each in proposals if error.message.startswith(each.agent)] or proposals
        if not named:
            return tuple(findings_of(error, ""))
        # A child is made where its manager is.
        host = self._others.host_of(named[0].target or thread)
        return tuple(findings_of(error, named[0].agent_name, host))

    async def _pairs_needed(self, proposals: list[Proposal], thread: str) -> Refusal:
        pairs = await self._link.read_all(operations.PAIR_LIST, PageRequest())
        allowed = [set(pair.projects) for pair in pairs]
        home = self._others.project_of(thread)
        names = {
            self._others.project_of(each.target, each.target_project): each.target_project
            for each in proposals
            if each.other_project
        }
        return tuple(
            kept_apart([home, other], first_line(name))
            for other, name in names.items()
            if home and other and {home, other} not in allowed
        )

    def _note_change(self, topic: str, _: str) -> None:
        if self._refused and topic in ("agents", "pairs"):
            self._checker.request()

    async def _agents_and_pairs(self) -> object:
        agents = [
            await self._link.read_all(operations.AGENT_LIST, ListAgents(host=host))
            for host in enrolled(self._link).usable
        ]
        return agents, await self._link.read_all(operations.PAIR_LIST, PageRequest())

    async def _drop_outdated_refusals(self) -> None:
        """The cause may have been fixed elsewhere, as in Settings."""
        now = await self._agents_and_pairs()
        for thread, (visit, then) in list(self._refused.items()):
            if then != now:
                del self._refused[thread]
                visit.reading.refusals.clear()
                self.refusals_changed.emit()

    async def _resend(self, delivery: str) -> None:
        async def send(closed_elsewhere: bool) -> None:
            request = ResendRelay(delivery=delivery, closed_elsewhere=closed_elsewhere)
            await self._link.call(operations.RELAY_RESEND, request)

        try:
            await send(False)
        except TreadleError as error:
            if error.code != Code.CONFIRM_CLOSED:
                raise
            about = "Treadle cannot tell whether that thread is still open where it was started."
            sheet = CarefulSheet(self._link, self._view, "Is it closed elsewhere?", about)
            sheet.add_submit("It is closed: send", lambda: send(True))
            sheet.open()


def _proposals(intent: intents.Allow, visit: Visit) -> list[Proposal]:
    actions = (item.action for item in visit.pages.items if item.kind == "action")
    return [a.proposal for a in actions if a.proposal and a.id in dict(intent.proposals)]
