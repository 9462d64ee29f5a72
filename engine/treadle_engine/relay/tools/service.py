"""Turns each tool call that comes up from the host into a call by that agent."""

import asyncio
import json

from treadle_engine.contracts.access import THREAD_PREFIX, Actor
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host import Host
from treadle_engine.contracts.host_tools import ToolCall, ToolResult
from treadle_engine.contracts.operation import Service
from treadle_engine.contracts.operations import find_operation
from treadle_engine.contracts.tools import TOOLS
from treadle_engine.work.workshop import Workshop


class Tools:
    def __init__(self, work: Workshop) -> None:
        self._work = work
        self._engine: asyncio.Future[Service] = asyncio.Future()
        self._answering: dict[tuple[str, str], asyncio.Task[None]] = {}
        work.hosts.workers.append(self._serve)

    def start(self, engine: Service) -> None:
        self._engine.set_result(engine)

    async def _serve(self, name: str, host: Host) -> None:
        engine = await asyncio.shield(self._engine)
        while messages := await host.tools.calls():
            for message in messages:
                if isinstance(message, ToolCall):
                    self._begin(engine, name, message)
                elif task := self._answering.get((name, message.call)):
                    task.cancel()

    def _begin(self, engine: Service, host: str, call: ToolCall) -> None:
        task = self._work.tasks.spawn(self._answer(engine, host, call))
        self._answering[host, call.id] = task
        task.add_done_callback(lambda _: self._answering.pop((host, call.id), None))

    async def _answer(self, engine: Service, host: str, call: ToolCall) -> None:
        try:
            result = ToolResult(call=call.id, text=await self._perform(engine, host, call))
        except TreadleError as error:
            result = ToolResult(call=call.id, text=_refusal(error), failed=True)
        await self._work.hosts.of(host).tools.answer(result)

    async def _perform(self, engine: Service, host: str, call: ToolCall) -> str:
        if call.tool not in TOOLS:
            raise TreadleError(Code.NOT_FOUND, f"Treadle's only tools are {', '.join(TOOLS)}.")
        operation = find_operation(f"tool.{call.tool}")
        request = operation.parse(json.dumps(call.arguments))
        # What the agent may do depends on what it has been sent, such as a relayed steer.
        await self._work.observer.caught_up(host, call.carrier, call.after_batch)
        carrier = self._work.carriers.named(host, call.carrier)
        if carrier is None:
            raise TreadleError(Code.UNAUTHENTICATED, "The agent's process has ended.")
        actor = Actor("agent", THREAD_PREFIX + carrier.thread, carrier.id)
        reply = await engine.call(actor, operation, request)
        return str(reply.model_dump_json(exclude_defaults=True))


def _refusal(error: TreadleError) -> str:
    """A blocker's fixes are the user's to apply, so an agent is given only its sentence."""
    reasons = [each["message"] for each in error.blockers if each["message"] not in error.message]
    body = {"code": str(error.code), "message": " ".join([error.message, *reasons])}
    return json.dumps({"error": body}, ensure_ascii=False)
