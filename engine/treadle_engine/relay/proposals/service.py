"""Puts an agent's proposal to the user, and sends it once it is allowed."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from treadle_engine.contracts.access import Actor
from treadle_engine.relay.proposals import children
from treadle_engine.relay.proposals.allowing import Allowing, Consent
from treadle_engine.relay.proposals.closing import Closing, lapse_after_restore
from treadle_engine.relay.proposals.proposing import Proposing
from treadle_engine.relay.reading.targets import Targets
from treadle_engine.relay.sending.service import Sending
from treadle_engine.store.tables import ActionRow
from treadle_engine.work.hooks import Decision
from treadle_engine.work.workshop import Workshop


class Proposals:
    def __init__(self, work: Workshop, targets: Targets, sending: Sending) -> None:
        self.proposing = Proposing(work, targets, sending)
        self.allowing = Allowing(work, targets, sending)
        self._closing = Closing(sending)
        work.hooks.checked_deciders["proposal"] = self._decide
        work.hooks.advisers.append(partial(children.advise, work))
        work.mail.on_restore.append(lapse_after_restore)
        # First, so that those who follow relays see what has lapsed.
        work.store.before_commit.insert(0, self._closing.lapse_hopeless)

    @asynccontextmanager
    async def _decide(self, row: ActionRow, option: str, actor: Actor) -> AsyncIterator[Decision]:
        if option == "deny":
            yield partial(self._closing.deny, action=row, actor=actor)
        else:
            async with self.allowing.checked([Consent(row)], actor) as admit:
                yield admit
