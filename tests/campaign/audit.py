"""Holds the ledger against the agents' log and the store, while no work is under way."""

from tests.campaign.ledger import APPROVALS, LOST, STORE, STUCK, TWICE
from treadle_engine.contracts.runs import LIVE


def check_agents_log(ledger):
    for message in ledger.messages.values():
        subject, times = f"Message {message.name}", len(ledger.heard("received", message.name))
        story = f"acknowledged {message.moment} in thread {message.thread}, with {message.runs}"
        if times > 1:
            ledger.fault(TWICE, subject, f"arrived {times} times. It was {story}")
        # One that has not ended is counted as stuck.
        elif times == 0 and None not in message.runs.values():
            ledger.fault(LOST, subject, f"never arrived. It was {story}")
        answers, chosen = ledger.heard("answered", message.name), ledger.decisions.get(message.name)
        if len(answers) > 1 or ("allow_once" in answers and chosen != "allow"):
            ledger.fault(APPROVALS, subject, f"got {answers}, where the user chose {chosen}")


async def check_runs(user, messages):
    """The store has these messages' runs as they were seen, and their threads have no others."""
    ledger = user.ledger
    known = {run for message in ledger.messages.values() for run in message.runs}
    stored = {}
    for thread in {message.thread for message in messages}:
        stored |= {run.id: run for run in await user.runs_of(thread)}
    for run in stored.values():
        if run.status in LIVE:
            ledger.fault(STUCK, f"Run {run.id}", f"is {run.status} in {run.thread}: {run.hold}")
        elif run.id not in known:
            ledger.fault(TWICE, f"Run {run.id}", f"was never acknowledged, and says {run.text!r}")
    for message in messages:
        for run_id, status in message.runs.items():
            run = stored.get(run_id)
            if run is None or f"Message {message.name}:" not in run.text:
                ledger.fault(LOST, f"Message {message.name}", f"has lost its run {run_id}")
            elif status not in (None, run.status):
                ledger.fault(STORE, f"Run {run_id}", f"was {status}, and is now {run.status}")


async def check_store(user):
    for invariant in (await user.call("store.check")).invariants:
        for example in invariant.examples:
            user.ledger.fault(STORE, example, invariant.name)
