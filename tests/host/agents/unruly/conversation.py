"""Plays spoilt turns on a thread of a real engine, and holds each run to the truth."""

import asyncio
import logging
from collections import Counter
from dataclasses import dataclass

from tests.host.agents.unruly.mutations import EXIT, STRANGER, Late, Script
from tests.host.agents.unruly.puppet import EXIT_STATUS, MARK, line_of
from tests.host.agents.unruly.reading import ANSWER, CAUSE, messages_in, request_ids, true_statuses
from tests.support.waiting import TIMEOUT, eventually
from treadle_engine.store.tables import RECORDS


@dataclass
class Turn:
    outcome: str
    mutations: list
    rescue: str = EXIT
    """When the turn has no end that can be read, the agent exits or the user presses stop."""


class Conversation:
    def __init__(self, world, puppets, thread):
        self.world = world
        self.puppets = puppets
        self.protocol = puppets.protocol
        self.thread = thread
        self.runs = []
        self.processes = set()
        self.allowed = 0
        self.earlier = {}
        """Each process's last turn. A new one knows of none, and its requests' ids begin again."""

    async def take(self, turn):
        try:
            async with asyncio.timeout(TIMEOUT):
                return await self.play(await self.send(), turn)
        except Exception as error:
            error.add_note(f"In {turn}")
            raise

    async def send(self):
        self.runs.append(await self.world.send(self.thread, "Build it"))
        return self.runs[-1]

    async def play(self, run, turn):
        puppet, prompt = await self.puppets.prompts.get()
        self.processes.add(puppet)
        play = _Play(self, puppet, prompt, run)
        await play.perform(turn)
        ended = await self.world.ended(run)
        play.judge(ended)
        if play.has_exited:
            await self.until_agent_is_gone()
        else:
            await puppet.until_read()
            await puppet.until(lambda: puppet.is_gone or not self.unanswered(puppet))
        assert await self.open_asks() == []
        return ended

    async def finish(self, caplog):
        """Whatever went before, the next send works, and the end before it is not taken for its."""
        run = await self.take(Turn("succeeded", [Late("end", 0), Late("end", 5)]))
        assert (run.status, run.answer) == ("succeeded", ANSWER)

        receipts = RECORDS.c.type == "run_ended"
        for each in self.runs:
            assert self.world.store.db.count(RECORDS, receipts, RECORDS.c.run == each) == 1
        for puppet in self.processes:
            asked = Counter(request_ids(messages_in(puppet.written)))
            assert (
                not Counter(each["id"] for each in puppet.replies if each["id"] is not None) - asked
            )
        replies = (reply for puppet in self.processes for reply in puppet.replies)
        assert sum(map(self.protocol.allows, replies)) <= self.allowed
        messages = await self.world.items(self.thread, "message")
        assert not any(STRANGER in each.text for each in messages)
        assert [each.getMessage() for each in caplog.records if _is_alarming(each)] == []

    async def until_agent_is_gone(self):
        await eventually(lambda: not self.world.engine.work.carriers.of_thread(self.thread))

    async def open_asks(self):
        return [each for each in await self.world.actions(self.thread) if each.kind != "reconcile"]

    def unanswered(self, puppet):
        messages = messages_in(puppet.written)
        settled = [
            *map(self.protocol.withdrawn, messages),
            *(each["id"] for each in puppet.replies),
        ]
        return {each for each in request_ids(messages) if each not in settled}


class _Play:
    def __init__(self, conversation, puppet, prompt, run):
        self.conversation = conversation
        self.world = conversation.world
        self.protocol = conversation.protocol
        self.puppet = puppet
        self.prompt = prompt
        self.run = run
        self.begins_at = len(puppet.written)
        self.has_exited = self.is_stopped = False

    @property
    def messages(self):
        return messages_in(self.puppet.written[self.begins_at :])

    @property
    def end(self):
        return self.protocol.find_end(self.prompt, self.messages)

    def transcript(self, outcome):
        return self.protocol.transcript(self.prompt, self.run, outcome)

    async def perform(self, turn):
        another_prompt = self.protocol.SAMPLE_PROMPT | {"id": 9999}
        other = self.protocol.transcript(another_prompt, f"not-{self.run}", "succeeded")
        own = self.transcript(turn.outcome)
        script = Script(
            own, other, self.conversation.earlier.get(self.puppet, {}), self.protocol.SESSION
        )
        for mutation in turn.mutations:
            mutation.apply(script)
        for _, step in script.steps:
            await self.do(step)
        await self.do(b"\n")
        if self.end is None:
            cancelled = self.transcript("cancelled")
            for step in (turn.rescue, cancelled.get("echo", b""), cancelled["end"]):
                await self.do(step)
        self.conversation.earlier[self.puppet] = own

    async def do(self, step):
        if self.has_exited:
            return
        if not isinstance(step, str):
            self.puppet.write(step if isinstance(step, bytes) else line_of(step))
        elif step == EXIT:
            self.puppet.exit()
            self.has_exited = True
        else:
            await self.puppet.until_read()
            if self.end is None and not self.is_stopped:
                await (self.stop() if step == "stop" else self.answer_all(step == "allow"))

    async def stop(self):
        await self.world.call("thread.stop", thread=self.conversation.thread)
        self.is_stopped = True

    async def answer_all(self, allow):
        asks = await self.conversation.open_asks()
        requests = [each for each in self.messages if each.get("method") != MARK]
        asked = {repr(each["id"]) for each in requests if "id" in each and "method" in each}
        assert len(asks) <= len(asked), "one request is put to the user twice"
        for ask in asks:
            answers = {
                each.id: each.choices[0].id if each.choices else "x" for each in ask.questions
            }
            option = ask.options[0] if allow else "skip" if ask.kind == "question" else "deny"
            await self.world.call("action.resolve", action=ask.id, option=option, answers=answers)
            self.conversation.allowed += allow

    def judge(self, run):
        sound = self.transcript("succeeded")
        proofs = [sound[name] for name in self.protocol.PROOFS]
        assert run.status in true_statuses(
            self.protocol, self.prompt, self.messages, proofs, stopped=self.is_stopped
        ), run.error
        assert (run.error is None) == (run.status in ("succeeded", "cancelled"))
        if run.status == "failed" and self.end.cause == CAUSE:
            assert CAUSE in run.error.message
        if run.error and self.end is None:
            assert f"exited with status {EXIT_STATUS}" in run.error.message


def _is_alarming(record):
    """An adapter warns of what it cannot read. Elsewhere a warning tells of something lost."""
    is_adapter = record.name.startswith("treadle_engine.host.agents")
    return record.levelno >= (logging.ERROR if is_adapter else logging.WARNING)
