"""A failed check: the user hears of it, and can send it back to the agent."""

import re
from typing import TYPE_CHECKING

from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.jobs import Job, Taken
from treadle_engine.delivery.deliveries import Content
from treadle_engine.store.tables import ITEMS, NOTICES, THREADS
from treadle_engine.store.transaction import Transaction
from treadle_engine.threads import jobs, notices
from treadle_engine.threads.folding import evidence_id, job_id
from treadle_engine.threads.secrets import find_secret
from treadle_engine.work import admission
from treadle_engine.work.hooks import OfferChange
from treadle_engine.work.message_findings import Outgoing

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

_OUTPUT_CHARS = 12_000
_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f]")


def announce(tx: Transaction, job: Job) -> None:
    """It takes the place of the notice that called the run finished."""
    notices.withdraw(tx, NOTICES.c.id == job.run, NOTICES.c.kind == "finished")
    evidence = tx.find(ITEMS, job.thread, evidence_id(job.run))
    item = evidence.id if evidence else job_id(job.id)
    notices.notify(tx, job.thread, job.id, "failed", f"The check “{job.name}” failed.", item)


def supersede(tx: Transaction, job: Job) -> None:
    """Once a check runs again, its earlier failure asks nothing more of the user."""
    if job.status == "failed":
        notices.withdraw(tx, NOTICES.c.id == job.id)
        jobs.update(tx, job.id, offers=[])


def describe(work: "Workshop", job: Job) -> str:
    """For the agent: the command, how it ended, and the end of its output."""
    output = work.jobs.output_of(job.id).text.replace("\r\n", "\n").replace("\r", "\n")
    output = _TERMINAL_CODES.sub("", output).strip("\n")
    verdict = job.error.message if job.error else job.summary
    parts = [f"Treadle ran the check “{job.name}”. {verdict}", _fenced(job.command or "")]
    if secret := find_secret(output, work.routes.known_keys()):
        parts.append(f"Its output seems to hold {secret[0]}, and is left out.")
    elif output:
        heading = "The end of its output:" if len(output) > _OUTPUT_CHARS else "Its output:"
        parts += [heading, _fenced(output[-_OUTPUT_CHARS:])]
    else:
        parts.append("It printed nothing.")
    return "\n\n".join(parts)


async def made_inert(work: "Workshop", thread: str, text: str) -> str:
    """An agent that runs each message as a command must not run what a program printed."""
    row = work.store.db.get(THREADS, thread)
    agent = await work.agents.beside(row).find(row.agent)
    if agent and agent.profile.runs_commands:
        return "\n".join(f"# {line}" for line in text.split("\n"))
    return text


async def send_back(work: "Workshop", job: Job, actor: Actor) -> OfferChange:
    text = (
        f"Make the check “{job.name}” pass. Fix the cause, and do not weaken the check.\n\n"
        + describe(work, job)
    )
    text = await made_inert(work, job.thread, text)

    def change(tx: Transaction) -> Taken:
        notices.withdraw(tx, NOTICES.c.id == job.id)
        return Taken(run=admission.admit_run(tx, job.thread, Content(text), actor))

    async with work.preflights.admitting(job.thread, Outgoing(text)):
        return change


def _fenced(text: str) -> str:
    """No run of backticks in the text can close the fence."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"
