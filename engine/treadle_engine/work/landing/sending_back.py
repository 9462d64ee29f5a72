"""Hand a landing's conflict or failed check to the agent, with the base's changes before it."""

from typing import TYPE_CHECKING

from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.jobs import Job, Taken
from treadle_engine.delivery.deliveries import Content
from treadle_engine.store.tables import ENVIRONMENTS, JOBS
from treadle_engine.threads import jobs
from treadle_engine.work.admission import admit_run
from treadle_engine.work.checks import failures
from treadle_engine.work.hooks import OfferChange
from treadle_engine.work.landing.wording import with_reason
from treadle_engine.work.message_findings import Outgoing

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

_LISTED = 100
_NO_GIT = "Only edit files. Do not commit, and do not abort the merge: Treadle concludes it."


async def send_back(work: "Workshop", job: Job, actor: Actor) -> OfferChange:
    db = work.store.db
    environment = db.get(ENVIRONMENTS, db.get(JOBS, job.id).environment)
    base = environment.base or ""
    is_conflict = job.error is not None and job.error.code == Code.MERGE_CONFLICT
    text = _about_conflict(base, job.paths) if is_conflict else _about_checks(work, base, job)
    async with work.preflights.admitting(job.thread, Outgoing(text)):
        # An agent in a sandbox cannot write to .git, so it could not merge for itself.
        outcome = await work.hosts.of(environment.host).landing.bring_in(environment.path, base)
    if not outcome.ok:
        failed = f"Nothing was sent, since {base} could not be merged into the worktree"
        raise TreadleError(Code.GIT_FAILED, with_reason(failed, outcome.output))
    if said := [line for line in outcome.output.splitlines() if line.startswith("CONFLICT")]:
        text += "\n\nGit said:\n" + "\n".join(f"- {line}" for line in said[:_LISTED])
    text = await failures.made_inert(work, job.thread, text)
    return lambda tx: Taken(run=admit_run(tx, job.thread, Content(text), actor))


def _about_conflict(base: str, paths: list[str]) -> str:
    files = "\n".join(f"- {path}" for path in paths[:_LISTED])
    return (
        f"Your work conflicts with {base}, which has now been merged into your folder. "
        f"Resolve the conflicts in:\n\n{files}\n\n"
        "Keep what both sides meant, and remove every conflict marker. A binary file, or one that "
        f"one side deleted, has no markers and is taken as you leave it. {_NO_GIT}"
    )


def _about_checks(work: "Workshop", base: str, job: Job) -> str:
    parts = [
        f"Your work could not land: merged with {base}, it does not pass. Whatever was new on "
        f"{base} is now in your folder too. Fix the cause. {_NO_GIT}"
    ]
    rows = work.store.db.all(JOBS, JOBS.c.parent == job.id, order=JOBS.c.ordinal)
    # A landing that started again has run its steps more than once.
    latest = {(step.kind, step.name): step for step in map(jobs.describe, rows)}
    for step in latest.values():
        if step.status != "succeeded":
            named = step.model_copy(update={"name": step.name or step.kind})
            parts.append(failures.describe(work, named))
    return "\n\n".join(parts)
