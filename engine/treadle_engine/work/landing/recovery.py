"""A landing that stopped part-way through the user's checkout, and needs their word."""

from treadle_engine.contracts.base import Problem
from treadle_engine.contracts.errors import Code
from treadle_engine.contracts.host_landing import Move, Moved
from treadle_engine.store.transaction import Transaction
from treadle_engine.threads import jobs
from treadle_engine.work.choices import Choice, Option
from treadle_engine.work.landing.wording import naming

HALF_DONE = Choice(
    "recover_landing",
    finish=Option("Finish the landing", "You had the landing finished."),
    leave=Option("Leave it to me", "You left the files as they were."),
)


def ask(tx: Transaction, job_id: str, move: Move, moved: Moved) -> None:
    message = f"The landing stopped part-way through updating {moved.checkout}."
    problem = Problem(code=Code.GIT_FAILED, message=message)
    job = jobs.update(
        tx, job_id, status="failed", error=problem, summary=message, paths=moved.paths
    )
    why = moved.reason or f"Neither the old version nor the new is in {naming(moved.paths)}."
    title = f"The landing on {move.branch} is half done"
    detail = (
        f"{why} {move.branch} has not moved, but some of its files are the new ones. "
        "Finishing writes the rest, and keeps any file that may be yours as NAME.before-landing."
    )
    HALF_DONE.ask(tx, job.thread, title, detail, job=job_id, folder=moved.checkout)
