"""A landing that stopped part-way through the user's checkout, and needs their word."""

from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.actions import Action
from treadle_engine.contracts.base import Problem
from treadle_engine.contracts.errors import Code
from treadle_engine.contracts.host_landing import Move, Moved
from treadle_engine.store.clock import moment
from treadle_engine.store.tables import ActionRow
from treadle_engine.store.transaction import Transaction, new_id
from treadle_engine.threads import actions, jobs
from treadle_engine.work.landing.wording import naming

_LABELS = {"finish": "Finish the landing", "leave": "Leave it to me"}
_OUTCOMES = {"finish": "You had the landing finished.", "leave": "You left the files as they were."}


def ask(tx: Transaction, job_id: str, move: Move, moved: Moved) -> None:
    message = f"The landing stopped part-way through updating {moved.checkout}."
    problem = Problem(code=Code.GIT_FAILED, message=message)
    job = jobs.update(
        tx, job_id, status="failed", error=problem, summary=message, paths=moved.paths
    )
    why = moved.reason or f"Neither the old version nor the new is in {naming(moved.paths)}."
    action = Action(
        id=new_id(),
        kind="recover_landing",
        thread=job.thread,
        run=None,
        opened_at=moment(tx.now),
        title=f"The landing on {move.branch} is half done",
        detail=f"{why} {move.branch} has not moved, but some of its files are the new ones. "
        "Finishing writes the rest, and keeps any file that may be yours as NAME.before-landing.",
        folder=moved.checkout,
        options=list(_LABELS),
        labels=_LABELS,
    )
    actions.open_action(tx, action, request=job_id)


def close(tx: Transaction, action: ActionRow, option: str, actor: Actor) -> None:
    actions.resolve_action(tx, action, option, actor.id, _OUTCOMES[option])
