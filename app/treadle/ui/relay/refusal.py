"""Why another thread was not reached, with the ways on."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QWidget

from treadle.ui import on_demand
from treadle.ui.failures import explain
from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.kit.controls import Button, frame, paragraph
from treadle.ui.kit.layouts import clear, column, row
from treadle.ui.kit.switch import Switch
from treadle.ui.link import EngineLink
from treadle.ui.relay.wording import why_kept_apart
from treadle_engine.contracts import operations
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.errors import OUT_OF_REACH, Code, TreadleError
from treadle_engine.contracts.preflight import Finding, Fix

# The other kinds need a thread's own preflight line.
_FIXES_OFFERED = ("call", "recheck", "allow_secret", "open_host")
_AGENT_FIXES: dict[str, tuple[str, str]] = {
    Code.CAPABILITY_CHANGED: ("Revalidate", operations.AGENT_REVALIDATE.name),
    Code.AGENT_DISABLED: ("Enable", operations.AGENT_ENABLE.name),
}


class RefusalCard(QFrame):
    retry_requested = Signal()
    """The user asked for it, or a fix has been applied."""
    secret_allowed = Signal()
    forked = Signal(object)
    """The thread that goes on from a copy."""

    def __init__(self, link: EngineLink, kinds: Sequence[str] = _FIXES_OFFERED) -> None:
        """It offers the fixes of these `kinds`."""
        super().__init__()
        self._kinds = kinds
        self._missed_host = ""
        self._link = link
        self._is_fixing = False
        self.setProperty("role", "blockers")
        self.setAccessibleName("Refusal")
        self._lines = column(on=self, spacing=0)
        enrolled(link).came_back.connect(self._note_return)
        self.hide()

    def present(self, error: BaseException, agent: str = "", host: str = LOCAL_HOST) -> None:
        """`agent` and `host` are the names of the target's, where they are known."""
        self.show_findings(findings_of(error, agent, host), host)

    def show_findings(self, findings: Sequence[Finding], host: str) -> None:
        self._missed_host = host if all(each.code in OUT_OF_REACH for each in findings) else ""
        clear(self._lines)
        for place, finding in enumerate(findings):
            if place:
                self._lines.addWidget(frame("divider"))
            line = row(paragraph(finding.message), margins=(12, 7, 8, 7))
            line.setStretch(0, 1)
            for fix in filter(None, [finding.fix, *finding.other_fixes]):
                if fix.kind in self._kinds:
                    button = Button(fix.label, partial(self._take, fix))
                    button.setAccessibleDescription(finding.message)
                    line.addWidget(button)
            self._lines.addLayout(line)
        self.setAccessibleDescription(" ".join(each.message for each in findings))
        self.show()

    def _note_return(self, host: str) -> None:
        if host == self._missed_host:
            self.hide()

    def _take(self, fix: Fix) -> None:
        if on_demand.apply_host_fix(self._link, self, fix):
            return
        if fix.kind == "allow_secret":
            self.secret_allowed.emit()
        elif fix.kind == "recheck":
            self.retry_requested.emit()
        elif not self._is_fixing:
            self._is_fixing = True
            self._link.spawn(self._call(fix), self)

    async def _call(self, fix: Fix) -> None:
        try:
            reply = await on_demand.call_fix(self._link, fix)
        except TreadleError as error:
            self.present(error, host=self._missed_host or LOCAL_HOST)
        else:
            if fix.operation == operations.RELAY_FORK.name:
                self.forked.emit(reply)
            else:
                self.retry_requested.emit()
        finally:
            self._is_fixing = False


def findings_of(error: BaseException, agent: str, host: str = LOCAL_HOST) -> list[Finding]:
    blockers = error.blockers if isinstance(error, TreadleError) else []
    return [Finding.model_validate(each) for each in blockers] or [_as_finding(error, agent, host)]


def kept_apart(projects: list[str], other_name: str) -> Finding:
    operation, request = operations.PAIR_ALLOW.name, {"projects": projects}
    return Finding(
        code=Code.OTHER_PROJECT,
        message=why_kept_apart("This project", other_name),
        fix=Fix(kind="call", label="Allow this pair", operation=operation, request=request),
    )


def _as_finding(error: BaseException, agent: str, host: str) -> Finding:
    code = error.code if isinstance(error, TreadleError) else ""
    if not agent or code not in _AGENT_FIXES:
        return Finding(code=code, message=explain(error))
    label, operation = _AGENT_FIXES[code]
    fix = Fix(kind="call", label=label, operation=operation, request={"agent": agent, "host": host})
    # What follows the first sentence names other ways to do what the button does.
    cause = explain(error).partition(". ")[0].removesuffix(".")
    return Finding(code=code, message=f"{cause}.", fix=fix)


class ClosedElsewhere(QWidget):
    """The user's word, where the agent has no lock that Treadle could detect."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._switch = Switch("It is closed elsewhere")
        self._switch.toggled.connect(lambda: self.changed.emit())
        words = "It is closed in every other client. Two at once can damage its history."
        row(self._switch, paragraph(words), on=self).setStretch(1, 1)

    @property
    def confirmed(self) -> bool:
        return self._switch.isChecked()

    def reset(self) -> None:
        self._switch.setChecked(False)
