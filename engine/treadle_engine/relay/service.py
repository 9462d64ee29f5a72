"""The parts of this room, put together."""

from treadle_engine.contracts.operation import Service
from treadle_engine.relay.foreign.service import Foreign
from treadle_engine.relay.proposals.service import Proposals
from treadle_engine.relay.reading.targets import Targets
from treadle_engine.relay.sending.service import Sending
from treadle_engine.relay.tools.service import Tools
from treadle_engine.work.workshop import Workshop


class Relay:
    """Built before the workshop starts, so that its hooks see the runs that recovery ends."""

    def __init__(self, work: Workshop) -> None:
        self.work = work
        self.foreign = Foreign(work)
        self.targets = Targets(work, self.foreign)
        self.sending = Sending(work, self.targets, self.foreign)
        self.proposals = Proposals(work, self.targets, self.sending)
        self.tools = Tools(work)

    def start(self, engine: Service) -> None:
        self.work.tasks.spawn(self.sending.run())
        self.tools.start(engine)
