"""What the campaign knows without asking the engine: its own books, and the agents' log."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

LOST, TWICE = "acknowledged messages lost", "messages sent twice"
STUCK, LEFT = "runs stuck", "processes left"
STORE, APPROVALS = "store invariants broken", "approvals answered wrongly"
WORK, OTHER = "landings torn or work destroyed", "other faults"
FAULTS = (LOST, TWICE, STUCK, LEFT, STORE, APPROVALS, WORK, OTHER)


@dataclass
class Message:
    """One that the engine has acknowledged."""

    name: str
    thread: str
    moment: str
    runs: dict[str, str | None] = field(default_factory=dict)
    """How each was seen to end. The user sends an uncertain one again if it did not arrive."""


class Ledger:
    def __init__(self, folder):
        self.agents_log = folder / "agents.log"
        self.agents_log.touch()
        self._diary = folder / "campaign.log"
        self._read_to = 0
        self._heard = defaultdict(list)
        self.moment = "before the first kill"
        self.messages = {}
        self.decisions = {}
        """The user's choice for each approval, whether it was acknowledged or not."""
        self.faults = {kind: {} for kind in FAULTS}
        self.done, self.in_flight, self.seen = Counter(), Counter(), Counter()

    @property
    def has_faults(self):
        return any(self.faults.values())

    def fault(self, kind, subject, detail):
        """Each subject counts once, however often it is looked at."""
        self.faults[kind].setdefault(subject, f"{subject} ({self.moment}): {detail}")
        self.note(f"FAULT {subject}: {detail}")

    def note(self, text):
        with self._diary.open("a") as diary:
            print(f"{self.moment}: {text}", file=diary)

    def acknowledge(self, name, thread, run):
        self.messages[name] = Message(name, thread, self.moment, {run: None})
        return self.messages[name]

    def heard(self, event, name):
        """The rest of each line that an agent has logged for this."""
        with self.agents_log.open() as log:
            log.seek(self._read_to)
            for line in log.read().splitlines():
                logged, subject, *rest = line.split()
                self._heard[logged, subject].append(" ".join(rest))
            self._read_to = log.tell()
        return self._heard[event, name]
