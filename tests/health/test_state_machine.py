"""Drives the real operations in seeded random orders, and holds the engine to `model.py`.

TREADLE_EXAMPLES=500 with --timeout=0 makes it a long hunt, in new orders each time.
"""

import asyncio
import os
import shutil
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from functools import wraps
from pathlib import Path

from hypothesis import HealthCheck, Phase, event, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
)

from tests.health.model import LIVE, UNDER_CLAIM, Claim, Hold, Letter, Model, Run, Thread, Watch
from tests.support.waiting import eventually
from tests.support.world import ShiftedClock, World, refusal
from treadle_engine.contracts import limits
from treadle_engine.store.tables import ACTIONS, DELIVERIES, POSTS, RECORDS, RUNS

EDITOR, SCRIPT, CARRIER, WATCHER = (
    "client:editor",
    "client:script",
    "client:carrier",
    "client:watcher",
)
HUNT = int(os.environ.get("TREADLE_EXAMPLES", 0))

picks = st.integers(0, 5)
correspondents = st.sampled_from([EDITOR, SCRIPT])
CLAIM_MOVES = ["intend", "release", "renew", "confirm", "fail", "reply", "acknowledge"]


class StillClock(ShiftedClock):
    """Only what the test lets pass."""

    def now(self):
        return 1_800_000_000 + self._asleep + self._awake

    def awake(self):
        return self._awake


def on_the_loop(method):
    @wraps(method)
    def run(self, **arguments):
        self.runner.run(method(self, **arguments))

    return run


def newest(things, pick):
    return things[-1 - pick % len(things)]


class Engine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.runner = asyncio.Runner()
        self.folder = Path(tempfile.mkdtemp())
        self.world = World(self.folder / "data", self.folder)
        self.world.clock = self.clock = StillClock()
        self.model = Model(self.clock)
        self.claims, self.holds, self.prompted, self.followed = [], [], set(), {}

    def teardown(self):
        with self.runner:
            self.runner.run(self.close())
        shutil.rmtree(self.folder)

    async def close(self):
        try:
            if self.world.engine:
                await self.require_sound_store()
        finally:
            await self.world.stop()

    async def require_sound_store(self):
        """No gap in a sequence, one receipt a run, and projections that equal a rebuild."""
        report = await self.world.call("store.check")
        assert [each for each in report.invariants if each.faults] == []

    async def call(self, caller, operation, /, **request):
        return await self.callers[caller].call(operation, **request)

    async def refused(self, codes, caller, operation, /, **request):
        before = self.world.store.db.count(RECORDS)
        error = await refusal(self.call(caller, operation, **request))
        assert error.code in codes, error
        assert self.world.store.db.count(RECORDS) <= before, "a refusal wrote a record"
        event(f"{operation} refused as {error.code}")

    def a_thread(self, pick):
        return newest(self.model.kept_threads(), pick)

    # Threads.

    @initialize()
    @on_the_loop
    async def begin(self):
        await self.world.start()
        self.project = (await self.world.call("project.add", path=str(self.world.workspace))).id
        grants = {"carrier": ["carry", "observe", "lifecycle"]}
        names = ("editor", "script", "carrier", "watcher")
        clients = [await self.world.client(name, grants.get(name, ())) for name in names]
        self.callers = {client.id: client for client in clients}
        await self.add_thread(await self.add_thread(None))
        # Chance alone seldom takes a message all the way.
        await self.send_and_move(0, EDITOR, [SCRIPT], None, ["claim", "intend", "reply"])
        assert self.model.letters_that_are("answered")

    async def add_thread(self, owner):
        wanted = {"project": self.project, "agent": "shell", "owner": owner and owner.id}
        thread = (await self.world.call("thread.new", authority="full", **wanted)).id
        for client in self.callers.values():
            await self.world.join(thread, client)
        await self.world.call("carrier.assign", thread=thread, carrier="carrier")
        self.model.threads.append(Thread(thread, owner))
        return self.model.threads[-1]

    @precondition(lambda self: self.model.letters or self.model.runs)
    @rule(pick=picks)
    @on_the_loop
    async def archive_or_unarchive(self, pick):
        thread = self.a_thread(pick)
        if thread.active:
            taken = [each for each in self.model.threads if each.is_under(thread) and each.active]
            changed = await self.world.call("thread.archive", thread=thread.id)
            assert changed.threads == [each.id for each in taken]
            for each in taken:
                each.archived_at = self.clock.now()
                for run in self.model.runs_that_are("starting", thread=each):
                    self.model.stop(run)
            return
        if thread.owner and not thread.owner.active:
            await refusal(self.world.call("thread.unarchive", thread=thread.id))
        for each in self.model.kept_threads():
            if thread.is_under(each) and not each.active:
                await self.world.call("thread.unarchive", thread=each.id)
                each.archived_at = None

    @precondition(lambda self: self.model.letters and self.model.runs)
    @rule(pick=picks)
    @on_the_loop
    async def delete(self, pick):
        await self.require_sound_store()
        thread = self.a_thread(pick)
        taken = [each for each in self.model.kept_threads() if each.is_under(thread)]
        changed = await self.world.call("thread.delete", thread=thread.id)
        assert changed.threads == [each.id for each in taken]
        for each in taken:
            each.deleted = True
        while len(kept := self.model.kept_threads()) < 2:
            await self.add_thread(kept[0] if kept and kept[0].active and pick % 2 else None)

    # Messages.

    @rule(
        pick=picks,
        sender=correspondents,
        to=st.sampled_from([[EDITOR], [SCRIPT], [EDITOR, SCRIPT]]),
        ttl=st.sampled_from([None, 100, 400]),
        moves=st.lists(st.sampled_from(["claim", "claim", "intend", "reply"]), max_size=3),
    )
    @on_the_loop
    async def send(self, pick, sender, to, ttl, moves):
        await self.send_and_move(pick, sender, to, ttl, moves)

    async def send_and_move(self, pick, sender, to, ttl, moves):
        thread = self.a_thread(pick)
        request = {"thread": thread.id, "to": to, "text": "Ready?", "ttl_seconds": ttl}
        if not thread.active:
            await self.refused(["thread_archived"], sender, "message.send", **request)
            return
        request["key"] = f"send-{len(self.model.letters)}"
        message = await self.call(sender, "message.send", **request)
        assert await self.call(sender, "message.send", **request) == message
        expiry = ttl and self.clock.now() + ttl
        self.model.letters += [Letter(message.id, thread, sender, each, expiry) for each in to]
        for move in moves:
            await self.move_on(move, to[0])

    async def move_on(self, move, recipient):
        if move == "claim":
            await self.take_messages(recipient, 2)
        elif self.claims:
            await self.use_claim(*self.claims[-1], move)

    @precondition(lambda self: self.model.letters)
    @rule(recipient=correspondents, limit=st.integers(1, 3))
    @on_the_loop
    async def claim(self, recipient, limit):
        await self.take_messages(recipient, limit)

    async def take_messages(self, recipient, limit):
        """Only what is pending is ever offered, so nothing goes out twice without a decision."""
        expected = self.model.on_offer(recipient)[:limit]
        given = (await self.call(recipient, "message.wait", limit=limit, timeout=0)).claim
        offered = [message.id for message in given.messages] if given else []
        assert offered == [letter.message for letter in expected]
        if given:
            claim = Claim(given.id, recipient, self.clock.awake() + limits.CLAIM_SECONDS)
            self.claims += [(claim, letter) for letter in expected]
            for letter in expected:
                letter.state, letter.claim = "claimed", claim

    @precondition(lambda self: self.claims)
    @rule(pick=picks, moves=st.lists(st.sampled_from(CLAIM_MOVES), min_size=1, max_size=3))
    @on_the_loop
    async def act_under_a_claim(self, pick, moves):
        claim, letter = newest(self.claims, pick)
        for move in moves:
            await self.use_claim(claim, letter, move)

    async def use_claim(self, claim, letter, move):
        if move in ("reply", "acknowledge"):
            await self.close_request(claim, letter, move)
            return
        operation, held = f"claim.{move}", self.model.held_by(claim)
        request = {"claim": claim.id} | ({} if move == "renew" else {"messages": [letter.message]})
        request |= {"reason": "No"} if move == "fail" else {}
        if not held or (move != "renew" and letter not in held):
            await self.refused(["stale"], claim.holder, operation, **request)
        elif move == "release" and letter.state == "dispatching":
            await self.refused(["conflict"], claim.holder, operation, **request)
        else:
            await self.call(claim.holder, operation, **request)
            if move == "renew":
                claim.ends_at = self.clock.awake() + limits.CLAIM_SECONDS
            elif move == "release":
                letter.state, letter.claim = "pending", None
                self.model.let_time_act()
            else:
                states = {"intend": "dispatching", "confirm": "delivered", "fail": "failed"}
                letter.state = states[move]

    async def close_request(self, claim, letter, move):
        request = {"message": letter.message, "claim": claim.id}
        request |= {"text": "Yes"} if move == "reply" else {}
        is_open = letter.claim is claim and letter.state in (*UNDER_CLAIM, "delivered")
        if letter.thread.deleted or not is_open:
            codes = ["not_found"] if letter.thread.deleted else ["stale", "conflict"]
            await self.refused(codes, claim.holder, f"message.{move}", **request)
            return
        reply = await self.call(claim.holder, f"message.{move}", **request)
        letter.state = "answered" if move == "reply" else "acknowledged"
        if move == "reply":
            assert reply.reply_to == letter.message
            self.model.letters.append(Letter(reply.id, letter.thread, claim.holder, letter.sender))

    # Runs, carried from outside.

    @rule(pick=picks, steps=st.integers(0, 4), watched=st.booleans())
    @on_the_loop
    async def admit(self, pick, steps, watched):
        await self.admit_and_carry(pick, steps, watched)

    async def admit_and_carry(self, pick, steps, watched):
        thread = self.a_thread(pick)
        request = {"thread": thread.id, "text": "Build it"}
        if not thread.active:
            await self.refused(["blocked"], CARRIER, "carrier.admit", **request)
            return
        run = Run((await self.call(CARRIER, "carrier.admit", **request)).id, thread)
        self.model.runs.append(run)
        if watched:
            await self.add_watch(run, self.a_thread(pick + 1))
        for _ in range(steps):
            await self.carry_on(thread)

    @precondition(lambda self: self.model.runs_that_are(*LIVE))
    @rule(pick=picks, steps=st.integers(1, 4))
    @on_the_loop
    async def carry(self, pick, steps):
        thread = newest(self.model.runs_that_are(*LIVE), pick).thread
        for _ in range(steps):
            await self.carry_on(thread)

    async def carry_on(self, thread):
        """The next step of a carrier that does everything right."""
        run = self.model.next_run(thread)
        if run is None or run.hold is None:
            await self.take_attempt(thread)
        elif run.status == "starting":
            await self.use_hold(run.hold, "start_turn")
        else:
            await self.use_hold(run.hold, "succeeded" if run.arrived else "observe")

    @precondition(lambda self: self.holds)
    @rule(pick=picks, move=st.sampled_from(["observe", "start_turn", "failed", "interrupted"]))
    @on_the_loop
    async def act_under_an_epoch(self, pick, move):
        await self.use_hold(newest(self.holds, pick), move)

    @precondition(lambda self: self.model.runs_that_are("starting", "running"))
    @rule(pick=picks, stop=st.booleans())
    @on_the_loop
    async def take_over_or_stop(self, pick, stop):
        run = newest(self.model.runs_that_are("starting", "running"), pick)
        if stop:
            await self.world.call("thread.stop", thread=run.thread.id)
            self.model.stop(run)
            return
        fenced_off = run.hold
        await self.take_attempt(run.thread)
        if fenced_off:
            await self.use_hold(fenced_off, "observe")

    async def take_attempt(self, thread):
        run = self.model.next_run(thread)
        attempt = (await self.call(CARRIER, "attempt.start", thread=thread.id, timeout=0)).attempt
        assert (attempt and attempt.run) == (run and run.id)
        if run:
            got = await self.call(CARRIER, "attempt.claim", attempt=attempt.id)
            assert all(got.epoch > hold.epoch for hold in self.holds if hold.run.thread is thread)
            run.hold = Hold(run, got.id, got.message, got.epoch, got.checkpoint, got.revision)
            run.status = "starting" if run.status == "queued" else run.status
            self.model.renew(run)
            self.holds.append(run.hold)

    async def use_hold(self, hold, move):
        run, request = hold.run, {"attempt": hold.attempt, "epoch": hold.epoch}
        operation = f"attempt.{move}" if move in ("observe", "start_turn") else "attempt.settle"
        if move == "observe":
            events = [
                {"type": "message_arrived", "message": hold.message},
                {"type": "text_added", "item": "answer", "channel": "message", "text": "Done. "},
            ]
            request |= {"revision": hold.revision, "checkpoint": hold.checkpoint + 1}
            request |= {"events": events}
        elif move != "start_turn":
            request["outcome"] = move

        if run.thread.deleted or run.hold is not hold:
            codes = ["not_found"] if run.thread.deleted else ["stale"]
            await self.refused(codes, CARRIER, operation, **request)
        elif move == ("observe" if run.status == "starting" else "start_turn"):
            await self.refused(["conflict"], CARRIER, operation, **request)
        elif move == "start_turn":
            turn = await self.call(CARRIER, operation, **request)
            assert turn.message not in self.prompted, "a prompt was handed over twice"
            self.prompted.add(turn.message)
            run.status = "running"
            self.model.renew(run)
        elif move == "observe":
            stored = await self.call(CARRIER, operation, **request)
            assert (await self.call(CARRIER, operation, **request)).replayed
            hold.checkpoint, hold.revision, run.arrived = stored.checkpoint, stored.revision, True
            self.model.renew(run)
        else:
            await self.call(CARRIER, operation, **request)
            self.model.end(run, move)

    # Decisions, notices and subscriptions.

    def doubts(self):
        undecided = [run for run in self.model.runs_that_are("uncertain") if not run.decided]
        return self.model.letters_that_are("uncertain") + undecided

    @precondition(doubts)
    @rule(pick=picks, option=st.sampled_from(["resend", "arrived", "drop"]))
    @on_the_loop
    async def decide(self, pick, option):
        doubt, db = newest(self.doubts(), pick), self.world.store.db
        if isinstance(doubt, Run):
            about = ACTIONS.c.run == doubt.id
        else:
            about = ACTIONS.c.request == self.deliveries()[doubt.message, doubt.recipient].id
        [action] = db.all(ACTIONS, about)
        await self.world.call("action.resolve", action=action.id, option=option)
        event(f"decided {option} for a {type(doubt).__name__}")
        if isinstance(doubt, Run):
            doubt.decided = True
            if option == "resend":
                again = db.first(RUNS, RUNS.c.follows == doubt.id)
                self.model.runs.append(Run(again.id, doubt.thread))
        elif option == "resend":
            doubt.state, doubt.claim, doubt.expires_at = "pending", None, None
            self.model.letters.remove(doubt)
            self.model.letters.append(doubt)
        else:
            doubt.state = "delivered" if option == "arrived" else "cancelled"

    @precondition(lambda self: self.model.runs)
    @rule(pick=picks, notify=picks)
    @on_the_loop
    async def watch(self, pick, notify):
        await self.add_watch(newest(self.model.runs, pick), self.a_thread(notify))

    async def add_watch(self, run, notify):
        request = {"run": run.id, "notify": notify.id}
        if run.thread.deleted:
            await self.refused(["not_found"], WATCHER, "watch.add", **request)
        else:
            watch = await self.call(WATCHER, "watch.add", **request)
            self.model.watches.append(Watch(watch.id, run, notify))

    @rule(pick=picks, confirm=st.booleans())
    @on_the_loop
    async def follow(self, pick, confirm):
        thread = self.a_thread(pick)
        old = {"name": thread.id, "incarnation": self.followed.get(thread)}
        if old["incarnation"] not in (None, self.world.store.incarnation):
            await self.refused(["stale"], WATCHER, "subscription.next", **old)
        opened = await self.call(WATCHER, "subscription.open", thread=thread.id, name=thread.id)
        self.followed[thread] = opened.incarnation
        reader = old | {"incarnation": opened.incarnation}
        if page := (await self.call(WATCHER, "subscription.next", **reader)).page:
            numbers = [record["number"] for record in page.records]
            assert numbers == list(range(thread.followed_to + 1, page.last + 1))
            if confirm:
                reader |= {"page": page.id, "first": page.first, "last": page.last}
                await self.call(WATCHER, "subscription.confirm", **reader)
                thread.followed_to = page.last

    # Time, and the engine's own life.

    @precondition(lambda self: self.model.letters or self.model.runs)
    @rule(
        seconds=st.sampled_from([300, 150, 299, 30]), asleep=st.sampled_from([False] * 3 + [True])
    )
    @on_the_loop
    async def pass_time(self, seconds, asleep):
        if asleep:
            self.clock.sleep_machine(seconds)
        else:
            self.world.pass_awake(seconds)
        self.world.engine.work.lifecycle.sweep.wake()
        self.model.let_time_act()

    @rule(crash=st.booleans(), pick=picks, steps=st.sampled_from([3, 2, 1, 0]))
    @on_the_loop
    async def restart(self, crash, pick, steps):
        """After a crash, the store is as it was before the engine could tidy up."""
        if steps:
            # Chance alone seldom has anything in flight at this moment.
            await self.send_and_move(pick, EDITOR, [SCRIPT], None, ["claim", "intend"][:steps])
            await self.admit_and_carry(pick, steps, watched=True)
        path = self.world.home / "treadle.db"
        with closing(sqlite3.connect(":memory:")) as left:
            with closing(sqlite3.connect(path)) as store:
                store.backup(left)
            await self.world.stop()
            if crash:
                with closing(sqlite3.connect(path)) as store:
                    left.backup(store)
        await self.world.start()
        self.model.restart()
        if self.claims:
            await self.use_claim(*self.claims[-1], "intend")
        if self.holds:
            await self.use_hold(self.holds[-1], "observe")

    # What holds after every step.

    def deliveries(self):
        """The latest for each message and recipient."""
        posted = DELIVERIES.c.kind == "post", DELIVERIES.c.recipient != WATCHER
        rows = self.world.store.db.all(DELIVERIES, *posted, order=DELIVERIES.c.ordinal)
        return {(row.post, row.recipient): row for row in rows}

    @invariant()
    @on_the_loop
    async def the_engine_agrees_with_the_model(self):
        db, model = self.world.store.db, self.model
        self.world.engine.work.mail.sweep()
        runs = {run.id: run.status for run in model.runs if not run.thread.deleted}

        def statuses():
            return {run.id: run.status for run in db.all(RUNS)}

        # A receipt follows its run's last snapshot.
        await eventually(
            lambda: statuses() == runs, describe=lambda: (statuses(), runs), timeout=20
        )
        assert {key: row.state for key, row in self.deliveries().items()} == {
            (letter.message, letter.recipient): letter.state
            for letter in model.letters
            if not letter.thread.deleted
        }
        assert db.count(ACTIONS, ACTIONS.c.status == "open") == len(self.doubts())
        notices = Counter(post.thread for post in db.all(POSTS, POSTS.c.purpose == "notice"))
        assert notices == Counter(
            watch.notify.id
            for watch in model.watches
            if not watch.notify.deleted
            and (watch.run.status not in LIVE or watch.run.thread.deleted)
        )
        for state in {*runs.values(), *(letter.state for letter in model.letters)}:
            event(f"reached {state}")


TestPromises = Engine.TestCase
TestPromises.settings = settings(
    max_examples=HUNT or 6,
    derandomize=not HUNT,
    stateful_step_count=50,
    # Shrinking would start hundreds of engines. The steps that led to a failure are shown.
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
