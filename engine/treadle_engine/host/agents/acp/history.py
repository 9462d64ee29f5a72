"""An ACP agent's sessions, as far as it advertises ways to list and load them."""

import re
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from acp import RequestError

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_foreign import ForeignPage, ForeignSession
from treadle_engine.host.agents.acp.adapter import AcpAdapter
from treadle_engine.host.agents.acp.replay import Replay
from treadle_engine.host.agents.adapter import moment
from treadle_engine.host.agents.history import History, no_such_place
from treadle_engine.host.agents.wire import MALFORMED, Json, RpcError

_PLACE = re.compile(r"[1-9][0-9]{0,11}")


class AcpHistory(AcpAdapter, History):
    _loading: Replay | None = None
    _loaded: Replay | None = None

    async def greet(self) -> None:
        await self._initialize()

    async def sessions(self, folders: list[str]) -> AsyncIterator[ForeignSession]:
        self._require("session/list", "list its sessions")
        # A filter by folder misses subfolders, but with none an agent may name only its own folder.
        seen = set()
        async for session in self._listed({}):
            seen.add(session.folder)
            yield session
        for folder in folders:
            if folder not in seen:
                # A worktree's folder may be gone.
                with suppress(RpcError):
                    async for session in self._listed({"cwd": folder}):
                        yield session

    async def find(self, folders: list[str], session: str) -> ForeignSession | None:
        return await anext(
            (each async for each in self.sessions(folders) if each.id == session), None
        )

    async def read(self, session: ForeignSession, before: str | None, limit: int) -> ForeignPage:
        if before is None:
            return (await self._load(session, None)).page(None, limit)
        if not _PLACE.fullmatch(before):
            raise no_such_place()
        number, replay = int(before), self._loaded
        if not (replay and replay.session == session.id and replay.holds(number)):
            replay = await self._load(session, number)
        if not replay.holds(number):
            raise no_such_place()
        return replay.page(number, limit)

    def _require(self, method: str, deed: str) -> None:
        if method not in self._methods:
            raise TreadleError(Code.UNSUPPORTED, f"{self._profile.title} cannot {deed}.")

    async def _listed(self, params: Json) -> AsyncIterator[ForeignSession]:
        page = await self._rpc.call("session/list", params)
        while True:
            for session in filter(None, map(_session, page["sessions"])):
                yield session
            if not (cursor := page.get("nextCursor")):
                return
            page = await self._rpc.call("session/list", params | {"cursor": cursor})

    async def _load(self, session: ForeignSession, before: int | None) -> Replay:
        self._require("session/load", "show what was said in a session")
        replay = Replay(session.id, before)
        self._loading, self._loaded, self.holds_session = replay, None, True
        try:
            params = {"sessionId": session.id, "cwd": session.folder, "mcpServers": []}
            await self._rpc.call("session/load", params)
        finally:
            self._loading = None
        if "session/close" in self._methods:
            with suppress(RpcError):
                await self._rpc.call("session/close", {"sessionId": session.id})
                self.holds_session = False
        self._loaded = replay
        return replay

    async def _on_request(self, method: str, params: Any) -> Json:
        raise RequestError.method_not_found(method)

    def _on_notification(self, method: str, params: Any) -> None:
        if method == "session/update" and self._loading:
            with suppress(*MALFORMED):
                if params["sessionId"] == self._loading.session:
                    self._loading.take(params["update"])


def _session(entry: Json) -> ForeignSession | None:
    with suppress(*MALFORMED):
        return ForeignSession(
            id=entry["sessionId"],
            folder=entry["cwd"],
            title=entry.get("title") or "",
            updated_at=moment(entry.get("updatedAt")),
        )
    return None
