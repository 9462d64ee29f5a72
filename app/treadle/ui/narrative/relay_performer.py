"""Carries out the intents about proposals and deliveries."""

import json

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.link import EngineLink, is_engine_lost
from treadle.ui.narrative import intents
from treadle.ui.narrative.accessibility import announce
from treadle.ui.narrative.proposal_rows import Refusal
from treadle.ui.narrative.proposal_sheet import ProposalSheet
from treadle.ui.narrative.visits import Visit
from treadle_engine.contracts import operations
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.preflight import Finding, Fix
from treadle_engine.contracts.relay import Approval, ApproveProposals, ChangeRelay, ResendRelay
from treadle_engine.contracts.runs import Send

_REPORT_REQUEST = (
    "Your children have ended. Read their results, and report on each: what it did, "
    "what its checks show, and what is left to do."
)


class RelayPerformer(QObject):
    refusals_changed = Signal()

    def __init__(self, link: EngineLink, view: QWidget) -> None:
        super().__init__(view)
        self._link = link
        self._view = view
        self._under_way: set[intents.RelayIntent] = set()

    def perform(self, intent: intents.RelayIntent, visit: Visit) -> None:
        """A second click while the first is being answered asks for nothing more."""
        if intent not in self._under_way:
            self._under_way.add(intent)
            task = self._link.spawn(self._perform(intent, visit), self)
            task.add_done_callback(lambda _: self._under_way.discard(intent))

    async def _perform(self, intent: intents.RelayIntent, visit: Visit) -> None:
        link, thread = self._link, visit.pages.thread
        match intent:
            case intents.Allow():
                await self._allow(intent, visit)
            case intents.EditProposal(action):
                for item in visit.pages.items:
                    if item.kind == "action" and item.action.id == action and item.action.proposal:
                        ProposalSheet(link, self._view, thread, action, item.action.proposal).open()
            case intents.ApplyFix(written):
                fix = Fix.model_validate_json(written)
                operation = operations.find_operation(fix.operation or "")
                await link.call(operation, operation.parse(json.dumps(fix.request)))
                visit.reading.refusals.clear()
                self.refusals_changed.emit()
            case intents.TakeRelayOffer(delivery, "cancel"):
                await link.call(operations.RELAY_CANCEL, ChangeRelay(delivery=delivery))
            case intents.TakeRelayOffer(delivery, "resend"):
                await self._resend(delivery)
            case intents.AskForReport():
                await link.call(operations.THREAD_SEND, Send(thread=thread, text=_REPORT_REQUEST))

    async def _allow(self, intent: intents.Allow, visit: Visit) -> None:
        approvals = [Approval(action=action, digest=digest) for action, digest in intent.proposals]
        try:
            await self._link.call(operations.RELAY_APPROVE, ApproveProposals(proposals=approvals))
        except TreadleError as error:
            if is_engine_lost(error):
                raise
            blockers = tuple(map(Finding.model_validate, error.blockers))
            visit.reading.refusals = {intent: Refusal(error.message, blockers)}
            announce(self._view, f"Not sent. {error.message}")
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
