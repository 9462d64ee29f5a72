"""Time, passed in so that tests can control it."""

import time
from datetime import UTC, datetime


class Clock:
    def now(self) -> float:
        """Seconds since the epoch, for what people read."""
        return time.time()

    def awake(self) -> float:
        """Seconds that stand still while the machine sleeps, for claims and silence."""
        return time.monotonic()


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
