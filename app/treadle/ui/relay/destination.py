"""What is known of the chosen thread: what it can take, and what a message would cause there."""

from PySide6.QtCore import QObject, Signal

from treadle.ui.link import EngineLink, Follower
from treadle.ui.overview import Overview
from treadle.ui.preflight.choices import Choices
from treadle.ui.relay.recipients import Recipient
from treadle.ui.relay.wording import INTENT_CHOICES
from treadle.ui.thread.watch import ThreadWatch
from treadle.ui.wording import AUTHORITY_NAMES
from treadle_engine.contracts import operations
from treadle_engine.contracts.base import LOCAL_HOST, PageRequest
from treadle_engine.contracts.preflight import Finding
from treadle_engine.contracts.relay import ChangePair
from treadle_engine.contracts.relay_models import Intent
from treadle_engine.contracts.threads import Activity


class Destination(QObject):
    changed = Signal()

    def __init__(
        self,
        link: EngineLink,
        overview: Overview,
        home: str | None,
        recipient: Recipient,
        parent: QObject,
    ) -> None:
        """`home` is the project of the thread that sends, when one does."""
        super().__init__(parent)
        self._has_source = home is not None
        home = home or recipient.project
        self.recipient = recipient
        self.is_allowed: bool | None = True if recipient.project == home else None
        """Whether the two projects may reach each other. None until that is known."""
        self.seen: Activity | None = None
        """The thread as it was when the user chose it, which the message is bound to."""
        self._link = link
        self._pair = ChangePair(projects=[home, recipient.project])
        self._listings = overview.foreign
        self.watch = ThreadWatch(link, recipient.thread, self) if recipient.thread else None
        self.choices = Choices(self.watch, overview, self) if self.watch else None
        if self.watch:
            self.watch.activity_changed.connect(self._follow_thread)
            self.watch.preflight_changed.connect(self._follow_thread)
        if not self.is_allowed:
            Follower(link, self, self._read_pair, "pairs")

    @property
    def is_known(self) -> bool:
        return self.watch is None or bool(self.watch.preflight and self.seen)

    @property
    def agent(self) -> str:
        if self.recipient.foreign:
            return self.recipient.foreign.agent
        return self.seen.thread.agent if self.seen else ""

    @property
    def host(self) -> str:
        if self.recipient.foreign:
            return self.recipient.foreign.host
        return self.watch.host if self.watch else LOCAL_HOST

    @property
    def blockers(self) -> list[Finding]:
        return self.watch.preflight.blockers if self.watch and self.watch.preflight else []

    @property
    def runs_commands(self) -> bool:
        return self.watch is not None and self.watch.runs_commands

    @property
    def intents(self) -> list[Intent]:
        if self.watch and self.watch.activity:
            return self.watch.activity.intents
        return self.recipient.foreign.intents if self.recipient.foreign else []

    def look_again(self) -> None:
        """The user has been told that it changed, or has chosen anew what to do there."""
        self.seen = self.watch.activity if self.watch else None

    async def allow_pair(self) -> None:
        await self._link.call(operations.PAIR_ALLOW, self._pair)
        await self._read_pair()

    def consequence(self, intent: Intent) -> str:
        if not self.is_known:
            return "Checking…"
        if not self.intents:
            return "Its agent offers no way to continue this thread, so it can only be read."
        if intent == "steer" and intent not in self.intents:
            return f"Its turn has ended. Choose “{INTENT_CHOICES['follow_up']}” to start a new one."
        if intent == "message":
            return "It waits in that thread’s inbox, and starts nothing."
        preflight = self.watch.preflight if self.watch else None
        activity = self.watch.activity if self.watch else None
        agent = preflight.agent.title if preflight else self._listings.agent_title(self.agent)
        authority = AUTHORITY_NAMES[preflight.authority if preflight else "ask"]
        if intent == "steer":
            return f"{agent} takes it into its running turn, with authority {authority}."
        after = " after its present work" if activity and (activity.live or activity.queue) else ""
        does = "runs this as a command" if self.runs_commands else "works on it"
        answer = "returns here" if self._has_source else "stays in that thread"
        return f"{agent} {does}{after}, with authority {authority}. The answer {answer}."

    def _follow_thread(self) -> None:
        # A blocker's fix changes the thread too, and that is the user's own doing.
        if self.seen is None or self.blockers or (self.watch and self.watch.chore):
            self.look_again()
        self.changed.emit()

    async def _read_pair(self) -> None:
        pairs = await self._link.read_all(operations.PAIR_LIST, PageRequest())
        self.is_allowed = any(set(each.projects) == set(self._pair.projects) for each in pairs)
        self.changed.emit()
