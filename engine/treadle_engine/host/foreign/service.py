"""Implements `contracts.host_foreign.HostForeign`."""

import asyncio
import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from treadle_engine.contracts import limits
from treadle_engine.contracts.agents import AgentProfile
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_foreign import ForeignPage, ForeignSession, ForeignSource
from treadle_engine.host.agents import catalogue, programs
from treadle_engine.host.agents.carrier import Carrier
from treadle_engine.host.agents.event_queue import EventQueue, EventQueues
from treadle_engine.host.agents.history import History
from treadle_engine.host.agents.own_sessions import OwnSessions
from treadle_engine.host.foreign.reader import Reader
from treadle_engine.host.parts import Parts

_TITLE_CHARS = 16 * 1024


class ForeignThreads:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._own = OwnSessions(parts.folder)
        self._readers: dict[tuple[str, ...], Reader] = {}
        self._living: set[Carrier] = set()
        self._closed = False

    async def sessions(self, source: ForeignSource) -> list[ForeignSession]:
        async def scan(history: History) -> list[ForeignSession]:
            found = []
            async for session in history.sessions(source.folders):
                found.append(session.model_copy(update={"title": session.title[:_TITLE_CHARS]}))
                if len(found) >= limits.FOREIGN_SCANNED_THREADS:
                    break
            return found

        listed = await (await self._reader(source)).ask(scan)
        foreign = await asyncio.to_thread(self._foreign_among, listed, source.folders)
        return sorted(foreign, key=_recency, reverse=True)

    async def find(self, source: ForeignSource, session: str) -> ForeignSession | None:
        reader = await self._reader(source)
        found = await reader.ask(lambda history: history.find(source.folders, session))
        # An agent may take another spelling of an id, by which one session would seem to be two.
        if found is None or found.id != session:
            return None
        return next(
            iter(await asyncio.to_thread(self._foreign_among, [found], source.folders)), None
        )

    async def read(
        self, source: ForeignSource, session: ForeignSession, before: str | None, limit: int
    ) -> ForeignPage:
        reader = await self._reader(source)
        return await reader.ask(lambda history: history.read(session, before, limit))

    async def is_open_elsewhere(self, source: ForeignSource, session: ForeignSession) -> bool:
        # Only its exit frees the lock, so this takes a process apart from the one that reads.
        reader = await self._reader(source, purpose="lock")
        return await reader.ask(lambda history: history.is_locked(session))

    async def close(self) -> None:
        self._closed = True
        await self.end_readers()

    async def end_readers(self) -> None:
        await asyncio.gather(*(carrier.close() for carrier in self._living))
        await asyncio.gather(*(reader.close() for reader in self._readers.values()))

    async def _reader(self, source: ForeignSource, purpose: str = "read") -> Reader:
        launch, profile = source.launch, catalogue.profile_of(source.launch)
        # OpenCode lists the sessions of the repository that it runs in. Codex lists all anywhere.
        folder = source.folders[0] if launch.protocol == "acp" else str(self._scratch())
        login = await self._parts.environment.complete()
        invocation = await asyncio.to_thread(programs.invocation, launch, login, folder, {})
        program = await asyncio.to_thread(programs.find_program, launch, login)
        key = (purpose, folder, repr(program), repr(invocation.command), repr(invocation.env))
        if key not in self._readers:
            self._readers[key] = Reader(partial(self._start, invocation, profile), profile.title)
        return self._readers[key]

    def _scratch(self) -> Path:
        folder = self._parts.folder / "probe"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def _start(self, invocation: programs.Invocation, profile: AgentProfile) -> Carrier:
        if self._closed:
            raise TreadleError(Code.AGENT_FAILED, "Treadle is closing, so no agent can start.")
        nowhere = EventQueue("", EventQueues())
        carrier = Carrier(self._parts.registry, invocation, profile, nowhere, reads=True)
        self._living.add(carrier)
        carrier.life.add_done_callback(lambda _: self._living.discard(carrier))
        return carrier

    def _foreign_among(
        self, sessions: Iterable[ForeignSession], folders: list[str]
    ) -> list[ForeignSession]:
        own, foreign = self._own.read(), {}
        for session in sessions:
            if (
                session.id in own
                or "\0" in session.folder
                or not Path(session.folder).is_absolute()
            ):
                continue
            folder = os.path.realpath(session.folder)
            if any(map(Path(folder).is_relative_to, folders)):
                foreign[session.id] = session.model_copy(update={"folder": folder})
        return list(foreign.values())


def _recency(session: ForeignSession) -> float:
    return session.updated_at.timestamp() if session.updated_at else 0
