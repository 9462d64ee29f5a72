"""Changing a proposal's text before it is sent."""

from collections.abc import Awaitable, Callable

from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QWidget

from treadle.ui.failures import is_engine_lost
from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.kit.controls import paragraph, restyle
from treadle.ui.link import EngineLink
from treadle.ui.narrative.proposal_rows import Refusal, cautions, consequences
from treadle.ui.narrative.text import first_line
from treadle.ui.relay.refusal import RefusalCard
from treadle.ui.theme import theme
from treadle_engine.contracts import operations
from treadle_engine.contracts.actions import ListActions, Proposal
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.relay import Approval, ApproveProposals


class ProposalSheet(CarefulSheet):
    def __init__(
        self,
        link: EngineLink,
        parent: QWidget,
        thread: str,
        action: str,
        proposal: Proposal,
        host: str,
        explain: Callable[[TreadleError], Awaitable[Refusal]],
    ) -> None:
        """`host` is the target's. `explain` words a refusal as the proposal's card does."""
        title = f"Edit the message to “{first_line(proposal.target_title)}”"
        super().__init__(link, parent, title, "It is sent as your own words.", width=600)
        self._thread, self._action, self._proposal = thread, action, proposal
        self._host, self._explain = host, explain
        self.text = self.add_text("Message", proposal.text)
        self.text.setMinimumHeight(180)
        self.text.moveCursor(QTextCursor.MoveOperation.End)
        if proposal.runs_commands:
            self.text.setFont(theme().mono_font())
        self._facts, self._cautions = paragraph(tone="muted"), paragraph(tone="warning")
        self.body.addWidget(self._facts)
        self.body.addWidget(self._cautions)
        self._refusal = RefusalCard(link, ("call", "open_host"))
        self._refusal.retry_requested.connect(self._note_fix)
        self.body.addWidget(self._refusal)
        self._show_facts()
        self.add_submit("It is closed: send" if proposal.confirm_closed else "Send", self._send)

    def _show_facts(self) -> None:
        self._facts.setText("".join(span.text for span in consequences(self._proposal)))
        restyle(self._facts, "tone", "warning" if self._proposal.authority == "full" else "muted")
        self._cautions.setText("\n".join(cautions(self._proposal)))
        self._cautions.setVisible(bool(self._cautions.text()))

    def _note_fix(self) -> None:
        """It is not sent yet: the fix may have changed what the user agrees to."""
        self._refusal.hide()
        self.problem.hide()
        self._link.spawn(self._catch_up(), self)

    async def _send(self) -> None:
        self._refusal.hide()
        text = self.text.toPlainText()
        approval = Approval(action=self._action, digest=self._proposal.digest, text=text)
        try:
            await self._link.call(operations.RELAY_APPROVE, ApproveProposals(proposals=[approval]))
        except TreadleError as error:
            if is_engine_lost(error):
                raise
            await self._catch_up()
            self._refusal.show_findings(await self._explain(error), self._host)
            raise TreadleError(error.code, "Not sent. Your text is still here.") from error

    async def _catch_up(self) -> None:
        """When the user is asked again, the next Send is bound to what is then shown here."""
        request = ListActions(thread=self._thread)
        for action in await self._link.read_all(operations.ACTION_LIST, request):
            if action.proposal and action.proposal.delivery == self._proposal.delivery:
                self._action, self._proposal = action.id, action.proposal
                self._show_facts()
