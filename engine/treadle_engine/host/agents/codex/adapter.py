"""One Codex thread in one `codex app-server` process."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from treadle_engine.contracts.agents import Ability, AgentProbe, AgentProfile
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.events import (
    ApprovalAsked,
    MessageArrived,
    SessionUpdated,
    TurnEnded,
)
from treadle_engine.contracts.host import Answer, OpenSession, Prompt, Session
from treadle_engine.contracts.host_tools import ToolResult
from treadle_engine.host.agents.adapter import (
    Adapter,
    Ask,
    Emit,
    client_info,
    unknown_event,
)
from treadle_engine.host.agents.codex import settings
from treadle_engine.host.agents.codex.asks import read_ask
from treadle_engine.host.agents.codex.items import Items
from treadle_engine.host.agents.codex.reports import read_report, turn_ended
from treadle_engine.host.agents.codex.rpc import Rpc, is_open_elsewhere
from treadle_engine.host.agents.codex.shelf_reads import only_reads
from treadle_engine.host.agents.codex.turn import Turn
from treadle_engine.host.agents.failures import (
    explain,
    refusal,
    sign_in_required,
    too_late_to_steer,
)
from treadle_engine.host.agents.prompts import content_blocks
from treadle_engine.host.agents.wire import MALFORMED, Json, RpcError, Wire
from treadle_engine.host.tools.line import ToolLine
from treadle_engine.host.tools.specs import tool_specs

# The methods that matter to Treadle, and the ability that each one gives.
_METHODS: dict[str, Ability | None] = {
    "account/read": None,
    "model/list": None,
    "thread/fork": "fork",
    "thread/items/list": "history",
    "thread/list": "list",
    "thread/read": None,
    "thread/resume": "resume",
    "thread/start": None,
    "thread/turns/list": None,
    "turn/interrupt": None,
    "turn/start": "images",
    "turn/steer": "steer",
}
_THREAD_GONE = re.compile(
    r"rollout|not (found|loaded)|invalid (thread|session) id|archived", re.IGNORECASE
)
_DEFAULT_PROVIDER = "openai"
_SUBAGENT_ITEMS = ("commandExecution", "fileChange")


class CodexAdapter(Adapter):
    def __init__(self, wire: Wire, emit: Emit, profile: AgentProfile, workspace: str) -> None:
        super().__init__(wire, emit, profile, workspace)
        self._rpc = Rpc(wire, self._on_request, self._on_notification)
        self._items = Items(emit, workspace)
        self._thread: str | None = None
        self._shelf: Path | None = None
        self._collaboration: Json = {}
        self._turn: Turn | None = None
        self._ask_ids: dict[object, str] = {}

    async def listen(self) -> None:
        await self._rpc.listen()
        if self._turn:
            self._turn.leave()

    async def probe(self, recognise: Callable[[str], AgentProfile]) -> AgentProbe:
        version = await self._initialize()
        methods = await self._list_methods()
        models = await self._models()
        config = (await self._rpc.call("config/read", {}))["config"]
        built_in_default = next((model["id"] for model in models if model.get("isDefault")), None)
        model = config.get("model") or built_in_default
        chosen = {settings.EFFORT: config.get("model_reasoning_effort")}
        return AgentProbe(
            profile=self._profile,
            version=version,
            methods=methods,
            abilities=[ability for method in methods if (ability := _METHODS[method])],
            signed_in=await self._is_signed_in(),
            models=settings.model_choices(models),
            default_model=model,
            takes_any_model=True,
            options=settings.session_options(models, model, chosen),
        )

    async def open(self, request: OpenSession, shelf: Path, tools: ToolLine | None) -> Session:
        self._shelf = shelf
        self._use_tools(tools)
        await self._initialize()
        if not await self._is_signed_in():
            raise refusal(sign_in_required())
        params = self._terms(request)
        if tools:
            # Ours would otherwise take the place of the user's own.
            theirs = (await self._config()).get("developer_instructions")
            params["developerInstructions"] = "\n\n".join(filter(None, [theirs, tools.guide]))
        if request.resume:
            reply = await self._resume(request.resume, params, in_place=bool(request.folder))
        else:
            # Only a new thread takes tools. Codex keeps them with it, and with its copies.
            specs = [{"type": "function", **spec} for spec in tool_specs()] if tools else None
            reply = await self._rpc.call("thread/start", params | {"dynamicTools": specs})
        self._thread = reply["thread"]["id"]
        self._choose_options(await self._models(), reply, request.options)
        return Session(id=reply["thread"]["id"], model=reply["model"])

    async def fork(self, session: str, request: OpenSession) -> str:
        await self._initialize()
        reply = await self._resume(session, self._terms(request), as_copy=True)
        return str(reply["thread"]["id"])

    def prompt(self, prompt: Prompt) -> None:
        self._items.begin_turn()
        self._turn = Turn(prompt.message, self._emit)
        self._in_background(self._start_turn(self._turn, prompt))

    async def steer(self, prompt: Prompt) -> None:
        turn = self._turn
        if turn is None or not (name := await asyncio.shield(turn.begun)) or turn.is_over:
            raise too_late_to_steer()
        await self._rpc.call("turn/steer", self._input(prompt) | {"expectedTurnId": name})

    def interrupt(self) -> None:
        if self._turn and not self._turn.is_over:
            self._in_background(self._interrupt(self._turn))

    async def find_message(self, session: str, message: str) -> bool:
        await self._initialize()
        params = {"threadId": session, "sortDirection": "desc", "limit": 100}
        async for entry in self._pages("thread/items/list", params):
            if entry["item"].get("clientId") == message:
                return True
        return False

    # Opening.

    async def _initialize(self) -> str:
        """Returns Codex's version."""
        params = {"clientInfo": client_info(), "capabilities": {"experimentalApi": True}}
        reply = await self._rpc.call("initialize", params)
        self._rpc.notify("initialized")
        return str(reply["userAgent"]).partition("/")[2].partition(" ")[0] or "unknown"

    async def _list_methods(self) -> list[str]:
        """Codex lists its methods only when it refuses one that it does not know."""
        listed: list[str] = []
        try:
            await self._rpc.call("treadle/listMethods", {})
        except RpcError as error:
            listed = re.findall(r"`([\w/]+)`", error.message)
        return [method for method in _METHODS if method in listed]

    async def _is_signed_in(self) -> bool:
        reply = await self._rpc.call("account/read", {})
        return reply.get("account") is not None or not reply.get("requiresOpenaiAuth")

    async def _models(self) -> list[Json]:
        return [model async for model in self._pages("model/list", {"includeHidden": True})]

    async def _pages(self, method: str, params: Json) -> AsyncIterator[Json]:
        cursor = None
        while True:
            page = await self._rpc.call(method, params | {"cursor": cursor})
            for entry in page["data"]:
                yield entry
            if not (cursor := page.get("nextCursor")):
                return

    def _terms(self, request: OpenSession) -> Json:
        support = self._profile.authorities[request.authority]
        return {
            "cwd": request.folder or request.workspace,
            "model": request.model,
            "sandbox": support.sandbox,
            "approvalPolicy": support.approval_policy,
            # The user's own settings could hand approvals to a model.
            "approvalsReviewer": "user",
        }

    async def _config(self) -> Json:
        config: Json = (await self._rpc.call("config/read", {"cwd": self._workspace}))["config"]
        return config

    async def _resume(
        self, thread: str, params: Json, *, as_copy: bool = False, in_place: bool = False
    ) -> Json:
        config = await self._config()
        provider = config.get("model_provider") or _DEFAULT_PROVIDER
        params = params | {"threadId": thread, "excludeTurns": True}
        try:
            stored = (await self._rpc.call("thread/read", {"threadId": thread}))["thread"]
            if in_place:
                own_provider = {"modelProvider": stored["modelProvider"]}
                return await self._rpc.call("thread/resume", params | own_provider)
            if stored["modelProvider"] == provider and not as_copy:
                return await self._rpc.call("thread/resume", params)
            # A thread is bound to its provider, so after a change of route a copy goes on.
            model = params["model"] or config.get("model")
            changes = {"modelProvider": provider, "model": model}
            return await self._rpc.call("thread/fork", params | changes)
        except RpcError as error:
            if is_open_elsewhere(error):
                message = "This thread is open in another Codex. Close it there, then try again."
                raise TreadleError(Code.OPEN_ELSEWHERE, message) from error
            if _THREAD_GONE.search(error.message):
                message = f"Codex cannot resume this thread: {explain(error).message}"
                raise TreadleError(Code.CONTEXT_LOST, message) from error
            raise

    def _choose_options(self, models: list[Json], thread: Json, wanted: dict[str, str]) -> None:
        model = thread["model"]
        chosen: Json = {settings.EFFORT: thread.get("reasoningEffort"), settings.MODE: "default"}
        chosen |= settings.usable_choices(settings.session_options(models, model, {}), wanted)
        self._collaboration = {
            "mode": chosen[settings.MODE],
            "settings": {"model": model, "reasoning_effort": chosen[settings.EFFORT]},
        }
        self._emit(SessionUpdated(options=settings.session_options(models, model, chosen)))

    # Turns.

    def _input(self, prompt: Prompt) -> Json:
        return {
            "threadId": self._thread,
            "input": content_blocks(prompt, lambda path, _: {"type": "localImage", "path": path}),
            "clientUserMessageId": prompt.message,
        }

    async def _start_turn(self, turn: Turn, prompt: Prompt) -> None:
        params = self._input(prompt) | {"collaborationMode": self._collaboration}
        try:
            # Where the reply cannot be read, the echo names the turn.
            with suppress(ConnectionError, *MALFORMED):
                turn.named((await self._rpc.call("turn/start", params))["turn"]["id"])
        except RpcError as error:
            turn.end(TurnEnded(outcome="failed", error=explain(error)))

    async def _interrupt(self, turn: Turn) -> None:
        if name := await turn.begun:
            # A refusal means that the turn has ended already.
            with suppress(RpcError, ConnectionError):
                await self._rpc.call("turn/interrupt", {"threadId": self._thread, "turnId": name})

    # From the agent.

    def _on_request(self, request_id: object, method: str, params: Any) -> None:
        try:
            if self._request(request_id, method, params):
                return
            self._emit(unknown_event(method, params))
        except MALFORMED as error:
            self._unreadable(method, params, error)
        self._rpc.refuse(request_id, method)

    def _request(self, request_id: object, method: str, params: Json) -> bool:
        if method == "item/tool/call" and self._tools:
            call = self._tools.call(str(params["tool"]), params["arguments"])
            self._in_background(self._answer_call(request_id, call))
            return True
        ask = read_ask(method, params, self._items, self._workspace)
        if ask is None:
            return False
        if self._reads_attachments(ask):
            self._rpc.reply(request_id, ask.reply(Answer(request=ask.event.request, allow=True)))
        else:
            self._ask_ids[request_id] = ask.event.request
            self._open_ask(ask, partial(self._rpc.reply, request_id))
        return True

    async def _answer_call(self, request_id: object, call: Awaitable[ToolResult]) -> None:
        result = await call
        content = [{"type": "inputText", "text": result.text}]
        self._rpc.reply(request_id, {"success": not result.failed, "contentItems": content})

    def _reads_attachments(self, ask: Ask) -> bool:
        """A request that gives a reason wants more than the sandbox allows."""
        event = ask.event
        if not isinstance(event, ApprovalAsked) or event.reason:
            return False
        return bool(event.command and self._shelf and only_reads(event.command, self._shelf))

    def _notification(self, method: str, params: Json) -> None:
        if method == "serverRequest/resolved":
            self._withdraw(self._ask_ids.pop(params["requestId"], ""))
        elif self._thread is None or params.get("threadId") in (None, self._thread):
            self._own_notification(method, params)
        elif params.get("item", {}).get("type") in _SUBAGENT_ITEMS:
            # What a subagent does to the workspace is shown. Its turns and words are its own.
            self._own_notification(method, params)

    def _own_notification(self, method: str, params: Json) -> None:
        turn = self._turn
        match method:
            case "turn/started":
                if turn:
                    turn.started(params["turn"]["id"])
            case "turn/completed":
                if turn:
                    turn.completed(params["turn"]["id"], turn_ended(params["turn"]))
            case "item/started":
                self._items.started(params["item"])
            case "item/completed" if params["item"]["type"] == "userMessage":
                self._echoed(params["item"].get("clientId"), params.get("turnId"))
            case "item/completed":
                self._items.completed(params["item"])
            case "item/agentMessage/delta" | "item/plan/delta":
                self._items.add_text(params["itemId"], "message", params["delta"])
            case "item/reasoning/summaryTextDelta":
                self._items.add_text(params["itemId"], "reasoning", params["delta"])
            case "item/reasoning/summaryPartAdded":
                self._items.begin_paragraph(params["itemId"])
            case "item/commandExecution/outputDelta":
                self._items.add_text(params["itemId"], "output", params["delta"])
            case "item/fileChange/patchUpdated":
                self._items.change_files(params["itemId"], params["changes"], None)
            case _ if event := read_report(method, params):
                self._emit(event)

    def _echoed(self, message: str | None, name: object) -> None:
        if message:
            self._emit(MessageArrived(message=message))
        if self._turn and message == self._turn.message:
            self._turn.started(name)
            self._turn.named(name)
