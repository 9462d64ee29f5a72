"""One ACP session in one process."""

import asyncio
import base64
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from acp import PROTOCOL_VERSION, RequestError

from treadle_engine.contracts.agents import AgentProbe, AgentProfile
from treadle_engine.contracts.base import Problem
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.events import (
    MessageArrived,
    NoteAdded,
    SessionUpdated,
    TurnEnded,
)
from treadle_engine.contracts.host import OpenSession, Prompt, Session
from treadle_engine.host.agents.acp.capabilities import STEER, Capabilities
from treadle_engine.host.agents.acp.conversation import CONVERSATION_UPDATES, Conversation
from treadle_engine.host.agents.acp.reports import read_report, turn_ended
from treadle_engine.host.agents.acp.rpc import Rpc
from treadle_engine.host.agents.acp.settings import Settings
from treadle_engine.host.agents.adapter import (
    Adapter,
    Ask,
    Emit,
    client_info,
    unknown_event,
)
from treadle_engine.host.agents.failures import (
    explain,
    refusal,
    sign_in_required,
    too_late_to_steer,
    unreadable_reply,
)
from treadle_engine.host.agents.forms import form_ask
from treadle_engine.host.agents.prompts import content_blocks
from treadle_engine.host.agents.templates import route_support
from treadle_engine.host.agents.wire import MALFORMED, Json, RpcError, Wire
from treadle_engine.host.tools.line import ToolLine

_PERMISSION = "session/request_permission"
_QUESTION = "elicitation/create"
_LOCKED = re.compile(r"already (open|in use|active)|another process|\blocked", re.IGNORECASE)


class AcpAdapter(Adapter):
    def __init__(self, wire: Wire, emit: Emit, profile: AgentProfile, workspace: str) -> None:
        super().__init__(wire, emit, profile, workspace)
        self._rpc = Rpc(wire, self._on_request, self._on_notification)
        self._conversation = Conversation(emit, workspace, profile)
        self._settings = Settings(self._call_in_session, emit)
        self._methods: set[str] = set()
        self._session = ""
        self._place: Json = {"cwd": workspace, "mcpServers": []}
        self._says_signed_out = False
        # Until the first prompt, whatever the agent tells of a conversation is replayed history.
        self._prompted = False
        self._interrupted = False
        self._owes_guide = False
        self._unproven: str | None = None

    async def listen(self) -> None:
        await self._rpc.listen()
        self._asks.clear()
        await self._rpc.close()

    async def probe(self, recognise: Callable[[str], AgentProfile]) -> AgentProbe:
        capabilities = await self._initialize()
        self._profile = recognise(capabilities.name)
        try:
            await self._new_session()
        except RpcError as error:
            if explain(error).code != Code.SIGN_IN_REQUIRED:
                raise
            self._says_signed_out = True
        if self._session and "session/delete" in self._methods:
            with suppress(RpcError):
                await self._call_in_session("session/delete", {})
        model = self._settings.model if self._is_signed_in() else None
        return AgentProbe(
            profile=self._profile,
            version=capabilities.version,
            methods=sorted(self._methods),
            abilities=capabilities.abilities,
            signed_in=self._is_signed_in(),
            models=model.choices if model else [],
            default_model=model.value if model else None,
            takes_any_model=bool(model and model.value and not model.offers(model.value)),
            options=self._settings.options(),
        )

    async def open(self, request: OpenSession, shelf: Path, tools: ToolLine | None) -> Session:
        self._use_tools(tools)
        self._conversation.tools = tools
        self._place["cwd"] = request.folder or request.workspace
        if tools and tools.mcp_server:
            self._place["mcpServers"] = [tools.mcp_server]
        if (await self._initialize()).takes_folders or self._profile.takes_folders:
            self._place["additionalDirectories"] = [str(shelf)]
        route = route_support(self._profile, request)
        if request.resume:
            await self._resume(request.resume)
        else:
            await self._new_session()
            if route and route.reload_new_session:
                await self._resume(self._session)
        if route is None and not self._is_signed_in():
            raise refusal(sign_in_required())
        if request.model and not (route and route.model_at_launch):
            await self._settings.choose_model((route.model_prefix if route else "") + request.model)
        await self._settings.choose_options(request.options)
        # Last, because another choice can reset it.
        await self._settings.choose_mode(self._profile.authorities[request.authority].mode)
        self._emit(SessionUpdated(options=self._settings.options()))
        if tools and not request.resume:
            self._introduce(tools)
        if route and request.model:
            return Session(id=self._session, model=request.model)
        model = self._settings.model
        return Session(id=self._session, model=model.value if model else None)

    async def fork(self, session: str, request: OpenSession) -> str:
        await self._initialize()
        reply = await self._rpc.call("session/fork", {"sessionId": session, **self._place})
        return str(reply["sessionId"])

    def prompt(self, prompt: Prompt) -> None:
        self._interrupted = False
        self._in_background(self._take_turn(prompt))

    async def steer(self, prompt: Prompt) -> None:
        if STEER not in self._methods:
            raise TreadleError(Code.UNSUPPORTED, f"{self._profile.title} cannot be steered.")
        when_idle = {"_meta": {"steering": {"idleBehavior": "promptRequired"}}}
        reply = await self._rpc.call(STEER, await self._input(prompt) | when_idle)
        if reply.get("outcome") != "injected":
            raise too_late_to_steer()
        self._conversation.break_message()
        self._emit(MessageArrived(message=prompt.message))

    def interrupt(self) -> None:
        self._interrupted = True
        self._rpc.notify("session/cancel", {"sessionId": self._session})

    # Opening.

    async def _call_in_session(self, method: str, params: Json) -> Json:
        return await self._rpc.call(method, {"sessionId": self._session, **params})

    async def _initialize(self) -> Capabilities:
        params = {
            "protocolVersion": PROTOCOL_VERSION,
            "clientInfo": client_info(),
            "clientCapabilities": {"elicitation": {"form": {}}},
        }
        capabilities = Capabilities(await self._rpc.call("initialize", params))
        if capabilities.protocol_version != PROTOCOL_VERSION:
            theirs = capabilities.protocol_version
            message = f"The agent speaks ACP version {theirs}, and Treadle speaks version 1."
            raise TreadleError(Code.AGENT_FAILED, message)
        self._methods = capabilities.methods
        return capabilities

    async def _new_session(self) -> None:
        reply = await self._rpc.call("session/new", self._place)
        self._session = reply["sessionId"]
        self._settings.read(reply)

    async def _resume(self, session: str) -> None:
        method = "session/resume" if "session/resume" in self._methods else "session/load"
        if method not in self._methods:
            raise TreadleError(Code.CONTEXT_LOST, "This agent cannot resume a session.")
        params = {"sessionId": session, **self._place}
        try:
            self._settings.read(await self._rpc.call(method, params))
        except RpcError as error:
            problem = explain(error)
            if problem.code == Code.SIGN_IN_REQUIRED:
                raise
            code = Code.OPEN_ELSEWHERE if _LOCKED.search(problem.message) else Code.CONTEXT_LOST
            message = f"The agent cannot resume this session: {problem.message}"
            raise TreadleError(code, message) from error
        self._session = session

    def _introduce(self, tools: ToolLine) -> None:
        support = self._profile.tools
        self._owes_guide = not support.reads_instructions
        cause = support.if_absent if tools.mcp_server else "Treadle's log has the cause."
        if cause and not tools.is_connected:
            text = f"{self._profile.title} cannot read or address other threads here. {cause}"
            self._emit(NoteAdded(level="warning", text=text))

    def _is_signed_in(self) -> bool:
        model, sign = self._settings.model, self._profile.signed_out_model
        return not self._says_signed_out and not (model and sign and model.value == sign)

    # Turns.

    async def _input(self, prompt: Prompt) -> Json:
        if prompt.attachments:
            blocks = await asyncio.to_thread(content_blocks, prompt, _image_block)
        else:
            blocks = content_blocks(prompt, _image_block)
        return {"sessionId": self._session, "prompt": blocks}

    async def _take_turn(self, prompt: Prompt) -> None:
        try:
            ended = turn_ended(await self._send_prompt(prompt))
        except RpcError as error:
            ended = TurnEnded(outcome="failed", error=explain(error))
        except TreadleError as error:
            problem = Problem(code=Code.AGENT_FAILED, message=error.message)
            ended = TurnEnded(outcome="failed", error=problem)
        except MALFORMED as error:
            ended = TurnEnded(outcome="failed", error=unreadable_reply(error))
        except ConnectionError:
            return
        self._unproven = None
        self._conversation.break_message()
        self._emit(ended)

    def _with_guide(self, prompt: Prompt) -> Prompt:
        """An agent knows a slash command only when nothing comes before it."""
        tools = self._tools
        if not (self._owes_guide and tools and tools.is_connected) or prompt.text.startswith("/"):
            return prompt
        self._owes_guide = False
        return prompt.model_copy(update={"beside": [tools.guide, *prompt.beside]})

    async def _send_prompt(self, prompt: Prompt) -> str:
        params = await self._input(self._with_guide(prompt))
        await self._settings.restore_mode()
        if self._interrupted:
            return "cancelled"
        self._prompted, self._unproven = True, prompt.message
        self._conversation.begin_turn()
        reply = await self._rpc.call("session/prompt", params)
        self._prove_arrival()
        return str(reply.get("stopReason") or "")

    def _prove_arrival(self) -> None:
        if self._unproven is not None:
            self._emit(MessageArrived(message=self._unproven))
            self._unproven = None

    # From the agent. Each message is dealt with before the first `await`, which keeps their order.

    async def _on_request(self, method: str, params: Any) -> Json:
        try:
            if method in (_PERMISSION, _QUESTION) and self._is_of_another_session(params):
                raise RequestError.invalid_params({"details": "Treadle has no such session."})
            if method == _PERMISSION and (leave := self._conversation.leave_for_ours(params)):
                self._prove_arrival()
                return leave
            ask = self._read_ask(method, params)
        except MALFORMED as error:
            self._unreadable(method, params, error)
            raise RequestError.invalid_params() from error
        return await self._wait_for_answer(ask)

    def _read_ask(self, method: str, params: Json) -> Ask:
        if method == _PERMISSION:
            self._prove_arrival()
            return self._conversation.permission(params)
        if method == _QUESTION:
            return form_ask(params["message"], params["requestedSchema"]["properties"])
        if not self._is_housekeeping(method):
            self._emit(unknown_event(method, params))
        raise RequestError.method_not_found(method)

    async def _wait_for_answer(self, ask: Ask) -> Json:
        reply: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self._open_ask(ask, reply.set_result)
        try:
            return await asyncio.shield(reply)
        finally:
            self._withdraw(ask.event.request)

    def _notification(self, method: str, params: Json) -> None:
        if method == "session/update":
            if not self._is_of_another_session(params):
                self._update(params["update"])
        elif method == "_auth/status_update":
            self._says_signed_out = params["authStatus"]["kind"] == "none"
        elif method == "auth/status_update":
            self._says_signed_out = params["state"] == "unauthenticated"
        elif not self._is_housekeeping(method):
            self._emit(unknown_event(method, params))

    def _is_of_another_session(self, params: Json) -> bool:
        """An update may come before the reply that gives the session's id."""
        return bool(self._session) and params.get("sessionId") not in (None, self._session)

    def _is_housekeeping(self, method: str) -> bool:
        return method.startswith(("elicitation/complete", *self._profile.ignored_methods))

    def _update(self, update: Json) -> None:
        kind = update["sessionUpdate"]
        if kind in CONVERSATION_UPDATES:
            if self._prompted:
                if self._unproven and self._conversation.proves_arrival(update):
                    self._prove_arrival()
                self._conversation.update(update)
        elif kind in ("current_mode_update", "config_option_update"):
            self._settings.changed(update, warns=self._prompted)
        elif (event := read_report(update)) and (self._prompted or event.type != "unknown_event"):
            self._emit(event)


def _image_block(path: str, media_type: str) -> Json:
    try:
        data = base64.b64encode(Path(path).read_bytes()).decode()
    except OSError as error:
        message = f"The image “{Path(path).name}” could not be read: {error.strerror}."
        raise TreadleError(Code.ATTACHMENT_UNAVAILABLE, message) from error
    return {"type": "image", "mimeType": media_type, "data": data}
