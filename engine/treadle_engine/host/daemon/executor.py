"""Runs each of the engine's calls once, and keeps its reply until the engine has it."""

import asyncio
import logging
import sqlite3
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host import Prompt
from treadle_engine.host.daemon.journal import Journal
from treadle_engine.host.link.commands import Command, commands
from treadle_engine.host.link.wire import Hello, Message

log = logging.getLogger(__name__)

Method = Callable[..., Awaitable[Any]]

# Each leaves a process behind, with the command that ends it and the name that this takes.
_OPENERS: dict[str, tuple[str, Callable[[dict[str, Any]], str]]] = {
    "open_session": ("close_session", lambda given: given["request"].carrier),
    "terminals.open": ("terminals.close", lambda given: given["request"].terminal),
    "checks.start": ("checks.end", lambda given: given["name"]),
}
# The journal says that a message was taken, and an ending that is cut short leaves processes.
_NEVER_CANCELLED = {"prompt", "steer", "answer", "stop_turn", "clear_shelf"} | {
    ending for ending, _ in _OPENERS.values()
}
_USE_GIT = ("worktrees.", "review.", "landing.", "snapshot")
_FOLLOWERS = ("checks.read", "terminals.wait")
_UNSURE = TreadleError(
    Code.ENGINE_STOPPED,
    "Treadle's daemon on the host ended during this step, which may or may not have happened. "
    "Look before you try again.",
)


@dataclass
class _Running:
    command: Command
    arguments: dict[str, Any]
    task: asyncio.Task[Message]

    @property
    def must_finish(self) -> bool:
        """Whether it would leave something half done, if it were ended for want of a caller."""
        name = self.command.name
        return name in _NEVER_CANCELLED or (self.command.is_recorded and name not in _OPENERS)


class Executor:
    def __init__(
        self,
        journal: Journal,
        method_for: Callable[[str], Method],
        send: Callable[[Message, str], None],
        on_change: Callable[[], None],
    ) -> None:
        self._journal = journal
        self._method_for = method_for
        self._send = send
        self._on_change = on_change
        self._calls: dict[str, _Running] = {}
        self._unowned: set[asyncio.Task[Any]] = set()
        self._earlier_git: list[asyncio.Task[Message]] = []

    @property
    def is_acting(self) -> bool:
        recorded = (call.task for call in self._calls.values() if call.command.is_recorded)
        return any(not task.done() for task in (*recorded, *self._unowned))

    @property
    def holds_anything(self) -> bool:
        """Whether the engine waits for something that a later daemon could not give it."""
        waited_for = (call.command for call in self._calls.values())
        return any(command.is_recorded or command.name in _FOLLOWERS for command in waited_for)

    def call(self, call_id: str, name: str, sent: dict[str, Any]) -> None:
        if known := self._calls.get(call_id):
            if known.task.done():
                self._reply(call_id, known.task)
            return
        try:
            command, arguments = self._admit(call_id, name, sent)
        except Exception as error:
            self._send({"kind": "reply", "id": call_id, **_refusal(name, error)}, call_id)
            return
        task = asyncio.create_task(self._run(call_id, command, arguments))
        self._calls[call_id] = _Running(command, arguments, task)
        task.add_done_callback(partial(self._reply, call_id))

    def taken(self, call_id: str) -> None:
        self._calls.pop(call_id, None)
        self._journal.forget([call_id])

    def cancel(self, call_id: str) -> None:
        self._spawn(self._let_go(call_id, self._disown(call_id, interrupt=True)))

    def resume(self, hello: Hello) -> None:
        """The same engine is back. What it no longer mentions, it has."""
        for call_id in hello.cancelled:
            self.cancel(call_id)
        for call_id in hello.abandoned:
            self._spawn(self._let_go(call_id, self._disown(call_id, interrupt=False)))
        for call_id in {*self._calls, *self._journal.begun}.difference(hello.awaited):
            if call_id.startswith(hello.sender):
                self.taken(call_id)

    def drop_all(self, hello: Hello) -> None:
        """Another engine has come. It sees for itself which carriers there are."""
        self._earlier_git = [task for task in self._earlier_git if not task.done()]
        for call_id, call in list(self._calls.items()):
            self._disown(call_id, interrupt=False)
            if call.must_finish and call.command.name.startswith(_USE_GIT):
                self._earlier_git.append(call.task)
        self._journal.forget(self._journal.begun.difference(hello.awaited))

    async def close(self) -> None:
        tasks = [*(call.task for call in self._calls.values()), *self._unowned]
        self._calls.clear()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _admit(
        self, call_id: str, name: str, sent: dict[str, Any]
    ) -> tuple[Command, dict[str, Any]]:
        if (command := commands().get(name)) is None:
            raise TreadleError(Code.UNSUPPORTED, f"A host has no command “{name}”.")
        try:
            arguments = command.load_arguments(sent)
        except (ValueError, KeyError):
            # The library's own words would quote the values.
            message = f"The arguments of “{name}” are not those of the host contract."
            raise TreadleError(Code.INVALID, message) from None
        if command.is_recorded:
            if call_id in self._journal.begun:
                raise _UNSURE
            prompt: Prompt | None = arguments.get("prompt")
            self._journal.record(call_id, prompt.message if prompt else None)
        return command, arguments

    async def _run(self, call_id: str, command: Command, arguments: dict[str, Any]) -> Message:
        if self._earlier_git and command.name.startswith(_USE_GIT):
            # The new engine's recovery must find what the old one's command leaves.
            await asyncio.wait(self._earlier_git)
        try:
            value = await self._method_for(command.name)(**arguments)
            return {"value": command.dump("return", value)}
        except Exception as error:
            if isinstance(error, TreadleError) and "prompt" in arguments:
                with suppress(sqlite3.Error):
                    self._journal.note_refusal(call_id)
            return _refusal(command.name, error)

    def _reply(self, call_id: str, task: asyncio.Task[Message]) -> None:
        if call_id in self._calls:
            outcome = _UNSURE.to_json() if task.cancelled() else task.result()
            self._send({"kind": "reply", "id": call_id, **outcome}, call_id)
        self._on_change()

    def _disown(self, call_id: str, *, interrupt: bool) -> _Running | None:
        call = self._calls.get(call_id)
        self.taken(call_id)
        if call is not None:
            if call.command.name not in _NEVER_CANCELLED and (interrupt or not call.must_finish):
                call.task.cancel()
            self._keep(call.task)
        return call

    async def _let_go(self, call_id: str, call: _Running | None) -> None:
        """Nobody will learn what it opened, so that is ended."""
        if call is not None:
            await asyncio.wait([call.task])
            was_refused = not call.task.cancelled() and "error" in call.task.result()
            if call.command.name in _OPENERS and not was_refused:
                ending, name_in = _OPENERS[call.command.name]
                await self._method_for(ending)(name_in(call.arguments))
        self._send({"kind": "cancelled", "id": call_id}, call_id)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self._keep(asyncio.create_task(work))

    def _keep(self, task: asyncio.Task[Any]) -> None:
        self._unowned.add(task)
        task.add_done_callback(self._unowned.discard)
        task.add_done_callback(lambda _: self._on_change())


def _refusal(name: str, error: Exception) -> Message:
    if isinstance(error, TreadleError):
        return error.to_json()
    if isinstance(error, sqlite3.Error):
        message = f"The host cannot write its records: {error}. Make room on its disk."
        return TreadleError(Code.STORE_FAILED, message).to_json()
    log.error("The command %s failed", name, exc_info=error)
    message = f"Treadle's daemon on the host met a fault: {error!r}. Its log has the details."
    return TreadleError(Code.INTERNAL, message).to_json()
