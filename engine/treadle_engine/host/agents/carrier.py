"""One agent process from its start to its last event, whichever protocol it speaks."""

import asyncio
import importlib
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from treadle_engine.contracts import limits
from treadle_engine.contracts.agents import AgentProfile, AgentProtocol
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.events import (
    AgentEvent,
    AgentExited,
    ApprovalAsked,
    QuestionAsked,
    RequestWithdrawn,
    TextAdded,
    ToolUpdated,
    TurnEnded,
)
from treadle_engine.contracts.host import Answer, Prompt
from treadle_engine.host.agents.adapter import Adapter
from treadle_engine.host.agents.codex.adapter import CodexAdapter
from treadle_engine.host.agents.codex.history import CodexHistory
from treadle_engine.host.agents.event_queue import EventQueue
from treadle_engine.host.agents.failures import (
    explain,
    refusal,
    too_late_to_steer,
    unreadable_reply,
)
from treadle_engine.host.agents.live_turn import LiveTurn
from treadle_engine.host.agents.pace import Pace
from treadle_engine.host.agents.programs import Invocation
from treadle_engine.host.agents.redaction import Redactor, StreamRedactor
from treadle_engine.host.agents.text_limit import TextLimit
from treadle_engine.host.agents.wire import MALFORMED, RpcError, Wire
from treadle_engine.host.processes.child import ChildProcess
from treadle_engine.host.processes.registry import ProcessRegistry

log = logging.getLogger(__name__)

ResultT = TypeVar("ResultT")

_STEER_SECONDS = 30
_EXIT_STATUS_SECONDS = 0.5


class Carrier:
    def __init__(
        self,
        registry: ProcessRegistry,
        invocation: Invocation,
        profile: AgentProfile,
        events: EventQueue,
        *,
        reads: bool = False,
        on_made: Callable[[str], None] = lambda session: None,
    ) -> None:
        """One that `reads` has a `History` for its adapter. `on_made` hears of each new session."""
        self._reads = reads
        self._invocation = invocation
        self._profile = profile
        self._events = events
        try:
            self._process = ChildProcess(registry)
        except OSError as error:
            why = f"{error.filename} could not be written: {error.strerror}"
            message = f"The agent was not started, because {why}."
            raise TreadleError(Code.AGENT_FAILED, message) from error
        self._redactor = Redactor(invocation.secret, invocation.tokens)
        self._streams = StreamRedactor(self._redactor)
        self._text_limit = TextLimit()
        self._pace = Pace(self._process, self._emit)
        self._wire = Wire(self._process, self._pace, events.wait_for_room, self._redactor, on_made)
        self._adapter: Adapter
        self._turn: LiveTurn | None = None
        self._settled_tools: set[str] = set()
        self._cause: str | None = None
        self._listening = asyncio.Event()
        self._ending = asyncio.Event()
        self.life = asyncio.create_task(self._live())
        """Gives the exit's message, once no process is left."""

    async def consult(self, call: Callable[[Adapter], Awaitable[ResultT]]) -> ResultT:
        """Put the first calls to a starting agent, and turn each way it can fail into a refusal."""
        try:
            async with asyncio.timeout(limits.AGENT_START_SECONDS):
                await _first(self._listening, self._ending)
                if not self._ending.is_set():
                    return await call(self._adapter)
        except TimeoutError:
            self._end(f"The agent did not answer within {limits.AGENT_START_SECONDS} seconds.")
        except ConnectionError:
            pass
        except RpcError as error:
            raise refusal(explain(error)) from error
        except MALFORMED as error:
            log.warning("An agent's reply could not be read", exc_info=True)
            self._end(unreadable_reply(error).message)
        raise TreadleError(Code.AGENT_FAILED, await asyncio.shield(self.life))

    async def prompt(self, prompt: Prompt) -> None:
        if self._turn is not None and not self._ending.is_set():
            raise TreadleError(Code.CONFLICT, "The agent is still in a turn.")
        turn = self._turn = LiveTurn()
        try:
            await asyncio.to_thread(self._process.tree.begin_turn)
        except asyncio.CancelledError:
            self._turn = None
            raise
        if self._ending.is_set():
            raise TreadleError(Code.NOT_FOUND, "The agent has exited.")
        if turn.stopping is None:
            self._settled_tools.clear()
            self._text_limit.begin_turn()
            self._adapter.prompt(prompt)
            await asyncio.to_thread(self._process.tree.look_closer)
        else:
            self._emit(TurnEnded(outcome="cancelled"))

    async def steer(self, prompt: Prompt) -> None:
        if self._turn is None or self._turn.stopping or self._ending.is_set():
            raise too_late_to_steer()
        try:
            # With no reply it may have been taken, so that is no refusal. Proof comes as an event.
            with suppress(TimeoutError, ConnectionError):
                async with asyncio.timeout(_STEER_SECONDS):
                    await self._adapter.steer(prompt)
        except RpcError as error:
            reason = explain(error).message
            raise TreadleError(Code.CONFLICT, f"The agent refused the steer: {reason}") from error

    def answer(self, answer: Answer) -> None:
        if self._turn is not None:
            self._turn.close_ask(answer.request, allowed=answer.allow)
        self._adapter.answer(answer)

    def stop_turn(self) -> None:
        if self._turn is None or self._turn.stopping or self._ending.is_set():
            return
        self._turn.stopping = asyncio.create_task(self._stop(self._turn))
        self._adapter.interrupt()
        self._adapter.cancel_asks()

    async def close(self) -> None:
        self._end("Treadle closed the agent.")
        await asyncio.shield(self.life)

    def _end(self, cause: str) -> None:
        if not self._ending.is_set():
            self._cause = cause
            self._ending.set()

    async def _live(self) -> str:
        listening = None
        try:
            invocation = self._invocation
            await self._process.start(invocation.command, invocation.folder, invocation.env)
            adapter_type = await _load_adapter(self._profile.protocol, reads=self._reads)
            self._adapter = adapter_type(
                self._wire, self._pace.emit, self._profile, invocation.folder
            )
            listening = asyncio.create_task(self._listen())
            self._listening.set()
            await self._wait_for_an_end()
        except (OSError, ValueError) as error:
            self._end(f"The agent could not be started: {error}")
        finally:
            self._ending.set()
            await self._process.end()
        self._events.lift_bound()
        if listening is not None:
            await listening
        if self._turn is not None and self._turn.stopping is not None:
            await self._turn.stopping
        cause = self._cause or f"The agent {self._process.exit_status}."
        message = f"{cause}\n{self._redactor.tail(self._process.stderr_tail)}".strip()
        self._put(AgentExited(message=message, span=self._turn.span() if self._turn else None))
        return message

    async def _listen(self) -> None:
        try:
            await self._adapter.listen()
        except Exception:
            # An agent that nobody reads would hold its thread for ever.
            log.exception("Reading an agent failed")
            self._end("Treadle failed to read the agent's messages. Its log has the details.")

    async def _wait_for_an_end(self) -> None:
        await _first(self._ending, self._process.exited, self._wire.closed)
        if self._wire.overflowed:
            limit = limits.AGENT_LINE_BYTES // 2**20
            self._end(f"The agent sent a line over the limit of {limit} MiB, so Treadle ended it.")
        elif not self._ending.is_set():
            self._ending.set()
            try:
                await asyncio.wait_for(self._process.exited.wait(), _EXIT_STATUS_SECONDS)
            except TimeoutError:
                self._cause = "The agent closed its output, so Treadle ended it."

    async def _stop(self, turn: LiveTurn) -> None:
        # The other half of the limit is for ending processes.
        patience = limits.STOP_SECONDS / 2
        ending = asyncio.create_task(self._ending.wait())
        outcomes: list[asyncio.Future[TurnEnded] | asyncio.Task[bool]] = [turn.ended, ending]
        await asyncio.wait(outcomes, timeout=patience, return_when=asyncio.FIRST_COMPLETED)
        ending.cancel()
        if not turn.ended.done():
            self._end("The agent did not stop when asked, so Treadle ended it.")
            return
        await asyncio.to_thread(self._process.tree.end_turn_commands)
        ended = turn.ended.result()
        # Some agents report their own cancellation as an error.
        self._finish(turn, TurnEnded(outcome="cancelled") if ended.outcome == "failed" else ended)

    def _emit(self, event: AgentEvent) -> None:
        turn = self._turn
        if self.life.done():
            return
        if isinstance(event, TextAdded | ToolUpdated) and event.item in self._settled_tools:
            return
        if isinstance(event, TextAdded):
            self._put(event)
        elif isinstance(event, TurnEnded):
            self._turn_ended(event)
        elif isinstance(event, ToolUpdated):
            self._tool_updated(event)
        elif isinstance(event, ApprovalAsked | QuestionAsked) and turn and turn.stopping:
            self._adapter.cancel_asks()
        else:
            if turn and isinstance(event, ApprovalAsked | QuestionAsked):
                turn.open_ask(event)
            elif turn and isinstance(event, RequestWithdrawn):
                turn.close_ask(event.request)
            self._put(event)

    def _put(self, event: AgentEvent) -> None:
        for safe in self._streams.filter(event):
            if not isinstance(safe, TextAdded):
                self._events.put(safe)
            elif admitted := self._text_limit.admit(safe):
                self._events.put(admitted)

    def _tool_updated(self, event: ToolUpdated) -> None:
        turn = self._turn
        if turn is not None and event.status == "running":
            turn.running_tools[event.item] = None
        elif turn is not None and event.status is not None:
            turn.running_tools.pop(event.item, None)
            # Agents call a tool that they cut short failed, declined or even completed.
            if turn.stopping and event.exit_code != 0:
                event = event.model_copy(update={"status": "stopped"})
        if turn is not None and event.item in turn.allowed_at:
            event = event.model_copy(update={"allowed_at": turn.allowed_at.pop(event.item)})
        if event.status == "declined":
            # Agents go on to call it failed.
            self._settled_tools.add(event.item)
        self._put(event)

    def _turn_ended(self, event: TurnEnded) -> None:
        turn = self._turn
        self._adapter.cancel_asks()
        if turn is None or turn.ended.done():
            return
        if turn.stopping is None:
            self._finish(turn, event)
        else:
            turn.ended.set_result(event)

    def _finish(self, turn: LiveTurn, event: TurnEnded) -> None:
        if turn.stopping or event.outcome == "cancelled":
            for item in turn.running_tools:
                self._settled_tools.add(item)
                self._put(ToolUpdated(item=item, status="stopped"))
        self._turn = None
        self._put(event.model_copy(update={"span": turn.span()}))


async def _load_adapter(protocol: AgentProtocol, *, reads: bool) -> type[Adapter]:
    if protocol == "codex":
        return CodexHistory if reads else CodexAdapter
    file, name = ("history", "AcpHistory") if reads else ("adapter", "AcpAdapter")
    # The import takes a second. It runs on a worker thread while the agent starts.
    module = await asyncio.to_thread(
        importlib.import_module, f"treadle_engine.host.agents.acp.{file}"
    )
    adapter_type: type[Adapter] = getattr(module, name)
    return adapter_type


async def _first(*events: asyncio.Event) -> None:
    waits = [asyncio.create_task(event.wait()) for event in events]
    try:
        await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for wait in waits:
            wait.cancel()
