"""Puts an agent's proposal to the user, and sends it once it is allowed."""

from treadle_engine.relay.reading.targets import Targets
from treadle_engine.relay.sending.service import Sending
from treadle_engine.work.workshop import Workshop


class Proposals:
    def __init__(self, work: Workshop, targets: Targets, sending: Sending) -> None:
        self._work = work
