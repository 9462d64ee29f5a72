"""The ACP updates that make up a conversation, as events."""

from acp import schema

from treadle_engine.contracts.agents import AgentProfile
from treadle_engine.contracts.events import NoteAdded, PlanStep, PlanUpdated, TextAdded
from treadle_engine.contracts.host import Answer
from treadle_engine.host.agents.acp.relay_tools import is_proven, named_tool, scripted_tool
from treadle_engine.host.agents.acp.tool_calls import ToolCall
from treadle_engine.host.agents.adapter import Ask, Emit, new_id
from treadle_engine.host.agents.growing_text import Channel
from treadle_engine.host.agents.wire import Json
from treadle_engine.host.tools.line import ToolLine

_CHANNELS: dict[str, Channel] = {
    "agent_message_chunk": "message",
    "agent_thought_chunk": "reasoning",
}
_CANCELLED = {"outcome": {"outcome": "cancelled"}}
_KEPT_CALLS = 200
# Gemini puts a thought's subject in bold, also when it has none.
_EMPTY_HEADING = "****\n"

CONVERSATION_UPDATES = {*_CHANNELS, "tool_call", "tool_call_update", "plan"}


class Conversation:
    def __init__(self, emit: Emit, workspace: str, profile: AgentProfile) -> None:
        self.tools: ToolLine | None = None
        self._emit = emit
        self._workspace = workspace
        self._profile = profile
        self._calls: dict[str, ToolCall] = {}
        self._earlier: set[str] = set()
        self._speaking: tuple[Channel, str | None] | None = None
        self._item = ""

    def break_message(self) -> None:
        """Many agents give their messages no id. One then lasts until something else happens."""
        self._speaking = None

    def begin_turn(self) -> None:
        """An agent may reuse an id, and a call that was stopped or declined never ended."""
        self.break_message()
        self._earlier = set(self._calls)
        if self.tools:
            self.tools.begin_turn()

    def proves_arrival(self, update: Json) -> bool:
        """Only a message, a thought or a new tool call shows that the agent has a prompt."""
        kind = update["sessionUpdate"]
        if kind in _CHANNELS:
            return bool(_chunk_text(update["content"]))
        if kind == "tool_call_update":
            return update["toolCallId"] not in self._calls
        return bool(kind == "tool_call")

    def update(self, update: Json) -> None:
        kind = update["sessionUpdate"]
        if kind in _CHANNELS:
            self._chunk(_CHANNELS[kind], update)
        elif kind == "plan":
            entries = schema.AgentPlanUpdate.model_validate(update).entries
            steps = [PlanStep(text=entry.content, status=entry.status) for entry in entries]
            self._emit(PlanUpdated(steps=steps))
        else:
            self._tool(schema.ToolCallUpdate.model_validate(update), begins=kind == "tool_call")

    def leave_for_ours(self, params: Json) -> Json | None:
        """The four tools need no approval: they only read, and a proposal has its own."""
        update = schema.ToolCallUpdate.model_validate(params["toolCall"])
        if self.tools and is_proven(update, self._profile):
            self._tool(update, begins=True)
            return _selected(params, "allow_once")
        return None

    def permission(self, params: Json) -> Ask:
        allow, reject = _selected(params, "allow_once"), _selected(params, "reject_once")
        call = self._tool(schema.ToolCallUpdate.model_validate(params["toolCall"]), begins=True)

        def reply(answer: Answer) -> Json:
            if selected := allow if answer.allow else reject:
                return selected
            if answer.allow:
                text = "The agent offered no way to allow this only once, so it was not allowed."
                self._emit(NoteAdded(level="warning", text=text))
            return _CANCELLED

        return Ask(call.approval(), reply, _CANCELLED)

    def _chunk(self, channel: Channel, update: Json) -> None:
        text = _chunk_text(update["content"])
        if channel == "reasoning":
            text = text.removeprefix(_EMPTY_HEADING)
        if not text:
            return
        speaking = (channel, update.get("messageId"))
        if speaking != self._speaking:
            self._speaking, self._item = speaking, new_id()
        self._emit(TextAdded(item=self._item, channel=channel, text=text))

    def _tool(self, update: schema.ToolCallUpdate, *, begins: bool) -> ToolCall:
        call = self._calls.get(update.tool_call_id)
        if call is None or (begins and (call.is_over or update.tool_call_id in self._earlier)):
            self._earlier.discard(update.tool_call_id)
            self._calls.pop(update.tool_call_id, None)
            self.break_message()
            self._forget_old_calls()
            call = ToolCall(self._emit, self._workspace, self._profile)
            if self.tools and (tool := named_tool(update)):
                call.withhold("all", self.tools.expect(tool))
            self._calls[update.tool_call_id] = call
        if self.tools and (tool := scripted_tool(update)):
            call.withhold("output", self.tools.expect(tool))
        call.update(update, describes=begins)
        return call

    def _forget_old_calls(self) -> None:
        """The latest are kept, since a final diff can follow the final status."""
        if len(self._calls) > _KEPT_CALLS:
            del self._calls[next(iter(self._calls))]


def _selected(params: Json, kind: str) -> Json | None:
    # Never an "always" option: the agent would stop asking, behind the user's back.
    option = next((each for each in params["options"] if each.get("kind") == kind), None)
    return option and {"outcome": {"outcome": "selected", "optionId": option["optionId"]}}


def _chunk_text(content: Json) -> str:
    if content["type"] == "text":
        return str(content["text"])
    if content["type"] == "resource_link":
        return f"[{content['name']}]({content['uri']})"
    return str(content.get("resource", {}).get("text") or f"[{content['type']}]")
