"""The preflight line: each fact of the next send, as a button that explains or changes it."""

from collections.abc import Callable
from pathlib import PurePath

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from treadle.ui import on_demand, wording
from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.kit.controls import SMALL, Button, font, one_line
from treadle.ui.kit.layouts import WrappingRow
from treadle.ui.preflight.carrier import explain_carrier
from treadle.ui.preflight.choices import Choices
from treadle.ui.remote.absence import absence_of
from treadle.ui.theme import theme
from treadle.ui.thread.watch import ThreadWatch
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.mail import name_of
from treadle_engine.contracts.preflight import Preflight
from treadle_engine.contracts.threads import Activity

Words = list[tuple[str, str]]
"""Pieces of text, each with its colour token."""

_PADDING = 6
_SPACE = 4
_WIDEST_PIECE = 170


class Fact(Button):
    def __init__(self, name: str, on_click: Callable[["Fact"], object]) -> None:
        super().__init__("", lambda: on_click(self), "quiet", name=name)
        self._pieces: list[tuple[str, str, QFont, int]] = []
        self._said: tuple[Words, int] | None = None

    def say(self, words: Words) -> None:
        if self._said == (words, theme().text_percent):
            return
        self._said, self._pieces = (words, theme().text_percent), []
        widest = _WIDEST_PIECE * theme().text_percent // 100
        for text, token in words:
            piece_font = font(SMALL)
            if token == "text":
                piece_font.setWeight(QFont.Weight.Medium)
            metrics = QFontMetrics(piece_font)
            shown = metrics.elidedText(one_line(text), Qt.TextElideMode.ElideMiddle, widest)
            self._pieces.append((shown, token, piece_font, metrics.horizontalAdvance(shown)))
        self.setAccessibleDescription(" ".join(text for text, _ in words))
        self.setVisible(bool(words))
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        text_width = sum(width + _SPACE for *_, width in self._pieces) - _SPACE
        return QSize(text_width + 2 * _PADDING, super().sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        rest = self.rect().adjusted(_PADDING, 0, 0, 0)
        with QPainter(self) as painter:
            for text, token, piece_font, width in self._pieces:
                painter.setFont(piece_font)
                painter.setPen(theme().color(token))
                painter.drawText(rest, Qt.AlignmentFlag.AlignVCenter, text)
                rest.setLeft(rest.left() + width + _SPACE)


class PreflightLine(QWidget):
    def __init__(self, watch: ThreadWatch, choices: Choices) -> None:
        super().__init__()
        self._watch = watch
        self._choices = choices
        self.state = Fact("Preflight", lambda _: choices.check_again())
        self.state.setToolTip("Check again")
        self.agent = Fact("Agent", self._explain_agent)
        self.model = Fact("Model", choices.offer_models)
        self.route = Fact("Route", choices.offer_routes)
        self.host = Fact("Host", choices.offer_hosts)
        self.workspace = Fact("Workspace", choices.offer_workspaces)
        self.instructions = Fact(
            "Instructions", lambda fact: on_demand.explain_instructions(watch, fact)
        )
        self.authority = Fact("Authority", choices.offer_authorities)
        self._line = line = WrappingRow(self)
        reach = (self.agent, self.model, self.route, self.host)
        for fact in (self.state, *reach, self.workspace, self.instructions, self.authority):
            line.addWidget(fact)
            fact.hide()
        watch.preflight_changed.connect(self._show_preflight)
        watch.activity_changed.connect(self._show_preflight)
        theme().changed.connect(self._show_preflight)
        enrolled(watch.link).changed.connect(self._show_preflight)
        self._show_preflight()

    @property
    def _carrier(self) -> str | None:
        return self._watch.activity.thread.carried_by if self._watch.activity else None

    def _explain_agent(self, fact: Fact) -> None:
        if carrier := self._carrier:
            explain_carrier(self._watch, fact, carrier)
        else:
            self._choices.offer_agents(fact)

    def _show_preflight(self) -> None:
        # Otherwise each fact that appears would lay the whole page out again.
        self._line.setEnabled(False)
        self._say_facts()
        self._line.setEnabled(True)
        self._line.activate()

    def _say_facts(self) -> None:
        preflight, activity = self._watch.preflight, self._watch.activity
        if self._watch.link.is_lost:
            self.state.say([("●", "warning"), ("Engine stopped", "warning")])
        elif self._watch.chore or preflight is None:
            self.state.say([("○", "muted"), (self._watch.chore or "Checking…", "muted")])
        elif preflight.ready and activity and activity.live and activity.live.status == "waiting":
            self.state.say([("●", "warning"), ("Waiting for you", "warning")])
        elif preflight.ready:
            self.state.say([("●", "success"), ("Ready", "success")])
        else:
            tone = "warning" if self._watch.waits_for_host else "danger"
            self.state.say([("●", tone), ("Blocked", tone)])
        if preflight is None:
            return
        carrier = self._carrier
        self.agent.say(_agent_words(preflight, carrier))
        self.model.say([] if carrier else _model_words(preflight, activity))
        self.route.say([] if carrier else _route_words(preflight))
        self.host.say(self._host_words(preflight.workspace.host))
        self.workspace.say(_workspace_words(preflight))
        reads_nothing = preflight.agent.runs_commands or carrier
        are_known = preflight.workspace.host_state == "online" and not reads_nothing
        self.instructions.say(_instruction_words(preflight) if are_known else [])
        name = wording.AUTHORITY_NAMES[preflight.authority]
        token = "warning" if preflight.authority == "full" else "text"
        self.authority.say([("authority", "muted"), (name, token)])

    def _host_words(self, host: str) -> Words:
        link = self._watch.link
        if host == LOCAL_HOST:
            return [("on this machine", "muted")] if enrolled(link).others else []
        absence = absence_of(link, host)
        state = [(f"· {absence.state}", absence.tone)] if absence else []
        return [("on", "muted"), (host, "text"), *state]


def _agent_words(preflight: Preflight, carrier: str | None) -> Words:
    agent = [(preflight.agent.title, "text")]
    if carrier is None:
        return agent
    carried = [("carried by", "muted"), (name_of(carrier), "text")]
    return carried if name_of(carrier) == preflight.agent.title else agent + carried


def _model_words(preflight: Preflight, activity: Activity | None) -> Words:
    """The model, and the options that the user chose for it."""
    if preflight.agent.runs_commands:
        return []
    names = {model.id: model.name for model in preflight.models}
    model = names.get(preflight.model, preflight.model) if preflight.model else "default model"
    if activity is None:
        return [(model, "muted")]
    options = [
        (f"· {choice.name}", "muted")
        for option in activity.options or preflight.agent.options
        for choice in option.choices
        if choice.id == activity.thread.options.get(option.id)
    ]
    return [(model, "muted"), *options]


def _route_words(preflight: Preflight) -> Words:
    if preflight.agent.runs_commands:
        return []
    if preflight.route:
        return [("via", "muted"), (preflight.route, "text")]
    return [("own sign-in", "muted")]


def _workspace_words(preflight: Preflight) -> Words:
    workspace = preflight.workspace
    name = PurePath(workspace.path).name or workspace.path
    if workspace.state in ("missing", "retired"):
        tone = "danger" if workspace.state == "missing" else "muted"
        return [("worktree" if workspace.managed else name, "text"), (workspace.state, tone)]
    if not workspace.managed:
        branch = [(f"on {workspace.branch}", "muted")] if workspace.branch else []
        return [(name, "text"), *branch]
    kind = "new worktree" if workspace.state == "provisioning" else "worktree"
    return [(kind, "text"), *([(f"from {workspace.base}", "muted")] if workspace.base else [])]


def _instruction_words(preflight: Preflight) -> Words:
    instructions = preflight.instructions
    none = "no instructions" if preflight.workspace.state == "ready" else "instructions"
    present = [each for each in instructions if each.change != "removed"]
    read = [each for each in present if each.read]
    words = [(read[0].name, "text")] if read else [(none, "muted")]
    if len(read) > 1:
        words.append((f"+{len(read) - 1}", "muted"))
    if len(present) > len(read):
        words.append((f"· {len(present) - len(read)} ignored", "muted"))
    if any(each.change for each in instructions):
        words.append(("· changed", "warning"))
    return words
