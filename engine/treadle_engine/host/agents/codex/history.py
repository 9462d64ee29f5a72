"""Codex's threads, through the methods that need no writer's lock."""

import json
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from treadle_engine.contracts import limits
from treadle_engine.contracts.host_foreign import ForeignMessage, ForeignPage, ForeignSession
from treadle_engine.host.agents.adapter import moment
from treadle_engine.host.agents.codex.adapter import CodexAdapter
from treadle_engine.host.agents.codex.rpc import is_open_elsewhere
from treadle_engine.host.agents.history import History, no_such_place
from treadle_engine.host.agents.wire import MALFORMED, Json, RpcError

# By default Codex leaves out `codex exec`, and every provider but the one that it is set to.
_ALL_BEGUN_BY_PEOPLE = {
    "sourceKinds": ["cli", "vscode", "exec", "appServer", "unknown"],
    "modelProviders": [],
    "sortKey": "updated_at",
    "limit": 100,
}
_NO_THREAD = re.compile(r"no rollout|not (found|loaded)|invalid (thread|session) id", re.IGNORECASE)
# Codex's editor extension puts the open files before this heading.
_REQUEST_HEADING = "## My request for Codex:"
_ITEMS_A_CALL = 50
_TURNS_A_CALL = 5


class CodexHistory(CodexAdapter, History):
    async def greet(self) -> None:
        await self._initialize()

    async def sessions(self, folders: list[str]) -> AsyncIterator[ForeignSession]:
        # Its filter by folder would miss subfolders.
        async for thread in self._pages("thread/list", _ALL_BEGUN_BY_PEOPLE):
            if session := _session(thread):
                yield session

    async def find(self, folders: list[str], session: str) -> ForeignSession | None:
        try:
            return _session(await self._stored(session))
        except RpcError as error:
            if _NO_THREAD.search(error.message):
                return None
            raise

    async def read(self, session: ForeignSession, before: str | None, limit: int) -> ForeignPage:
        cursor, passing = _read_place(before) if before else (None, None)
        messages: list[ForeignMessage] = []
        try:
            async for page, item in self._newest_first(session.id, cursor):
                message = _message(item, page)
                if message is None:
                    continue
                if passing:
                    passing = None if message.id == passing else passing
                elif len(messages) == limit:
                    return ForeignPage(messages=messages, has_older=True)
                else:
                    messages.append(message)
        except RpcError as error:
            if before and "cursor" in error.message:
                raise no_such_place() from error
            raise
        if passing:
            raise no_such_place()
        return ForeignPage(messages=messages, has_older=False)

    async def is_locked(self, session: ForeignSession) -> bool:
        self.holds_session = True
        provider = (await self._stored(session.id))["modelProvider"]
        params = {"threadId": session.id, "modelProvider": provider, "excludeTurns": True}
        try:
            await self._rpc.call("thread/resume", params | {"sandbox": "read-only"})
        except RpcError as error:
            if is_open_elsewhere(error):
                return True
            raise
        return False

    def _on_request(self, request_id: object, method: str, params: Any) -> None:
        self._rpc.refuse(request_id, method)

    def _on_notification(self, method: str, params: Any) -> None:
        pass

    async def _stored(self, session: str) -> Json:
        thread: Json = (await self._rpc.call("thread/read", {"threadId": session}))["thread"]
        return thread

    async def _newest_first(
        self, session: str, cursor: str | None
    ) -> AsyncIterator[tuple[str | None, Json]]:
        """Each item, with the cursor that gave it. An older Codex's thread has pages of turns."""
        by_item = (await self._stored(session)).get("historyMode") == "paginated"
        while True:
            params = {"threadId": session, "sortDirection": "desc", "cursor": cursor}
            if by_item:
                page = await self._rpc.call("thread/items/list", params | {"limit": _ITEMS_A_CALL})
                items = [entry.get("item") for entry in page["data"]]
            else:
                whole = {"limit": _TURNS_A_CALL, "itemsView": "full"}
                page = await self._rpc.call("thread/turns/list", params | whole)
                items = [item for turn in page["data"] for item in turn.get("items", [])[::-1]]
            for item in items:
                yield cursor, item
            if not (cursor := page.get("nextCursor")):
                return


def _session(thread: Json) -> ForeignSession | None:
    with suppress(*MALFORMED):
        if not thread.get("parentThreadId"):
            return ForeignSession(
                id=thread["id"],
                folder=thread["cwd"],
                title=thread.get("name") or thread.get("preview") or "",
                created_at=moment(thread.get("createdAt")),
                updated_at=moment(thread.get("updatedAt")),
                model=thread.get("model"),
            )
    return None


def _message(item: Json, page: str | None) -> ForeignMessage | None:
    """None for all that is not conversation, or that cannot be understood."""
    with suppress(*MALFORMED):
        if item["type"] == "userMessage":
            text = "\n\n".join(filter(None, map(_block, item["content"])))
        elif item["type"] in ("agentMessage", "plan"):
            text = item["text"]
        else:
            return None
        if text.strip():
            started = item.get("startedAtMs")
            return ForeignMessage(
                id=item["id"],
                role="user" if item["type"] == "userMessage" else "agent",
                text=text[: limits.RELAY_READ_CHARS],
                at=moment(started / 1000) if isinstance(started, int) else None,
                sent_as=item.get("clientId"),
                place=json.dumps([page, item["id"]]),
            )
    return None


def _block(block: Json) -> str:
    if block.get("type") == "text":
        _, heading, request = str(block["text"]).partition(_REQUEST_HEADING)
        return request.strip() if heading else str(block["text"])
    return "[image]" if block.get("type") in ("image", "localImage") else ""


def _read_place(place: str) -> tuple[str | None, str]:
    with suppress(*MALFORMED):
        cursor, item = json.loads(place)
        if isinstance(cursor, str | None) and isinstance(item, str) and item:
            return cursor, item
    raise no_such_place()
