"""What the user is shown of a proposal, and the action that holds it."""

import hashlib
from typing import Any

from treadle_engine.contracts.actions import Action, Proposal
from treadle_engine.contracts.relay_models import Intent
from treadle_engine.contracts.tools import ThreadSend
from treadle_engine.relay.target import Target
from treadle_engine.store.clock import moment
from treadle_engine.store.tables import PROJECTS, THREADS, ActionRow, ThreadRow
from treadle_engine.store.transaction import Reader, Transaction, new_id
from treadle_engine.threads import actions
from treadle_engine.threads.wording import one_line
from treadle_engine.work.agents import title_of
from treadle_engine.work.known_agent import KnownAgent

_LABELS = {"allow": "Allow", "deny": "Deny"}
_WISHES: dict[Intent, str] = {
    "follow_up": "send a follow-up to",
    "steer": "steer",
    "message": "leave a note for",
}
_TITLE_CHARS = 60


def of_target(db: Reader, source: ThreadRow, target: Target) -> dict[str, Any]:
    """The fields of a `Proposal` that tell of its target, as that is now."""
    thread = db.get(THREADS, target.thread) if target.thread else None
    return _of_agent(target.agent) | {
        "target": target.locator.thread,
        "target_title": target.title,
        "target_project": db.get(PROJECTS, target.locator.project).name,
        "other_project": target.locator.project != source.project,
        "target_revision": thread.revision if thread and not target.is_foreign else None,
        "target_changed_at": target.changed_at,
        "authority": thread.authority if thread else target.authority,
        "route": thread.route if thread else None,
        "model": thread.model if thread else None,
        "confirm_closed": target.confirm_closed,
    }


def of_child(
    db: Reader, manager: ThreadRow, agent: KnownAgent, request: ThreadSend
) -> dict[str, Any]:
    # A route and a model are chosen for one agent, and may mean nothing to another.
    is_alike = agent.name == manager.agent
    title = (request.title or "").strip() or request.text.strip().splitlines()[0]
    return _of_agent(agent) | {
        "target": None,
        "target_title": one_line(title, _TITLE_CHARS),
        "target_project": db.get(PROJECTS, manager.project).name,
        "target_revision": None,
        "authority": request.authority or manager.authority,
        "route": manager.route if is_alike else None,
        "model": manager.model if is_alike else None,
        "child": True,
    }


def sealed(**fields: Any) -> Proposal:
    unsealed = Proposal.model_validate(fields | {"digest": ""})
    digest = hashlib.sha256(unsealed.model_dump_json().encode()).hexdigest()
    return unsealed.model_copy(update={"digest": f"sha256:{digest}"})


def what_changed(shown: Proposal, now: dict[str, Any]) -> str | None:
    name = f"“{now['target_title']}”"
    if now["agent_name"] != shown.agent_name:
        return f"{name} now works with {now['agent']} instead of {shown.agent}."
    if now["authority"] != shown.authority:
        return f"The authority of {name} went from {shown.authority} to {now['authority']}."
    if (now["route"], now["model"]) != (shown.route, shown.model):
        return f"{name} now uses another model."
    if now["target_revision"] != shown.target_revision:
        return f"{name} has had a new message or a change of settings."
    if now["target_changed_at"] != shown.target_changed_at:
        return f"{name} has changed since it was proposed."
    if now["confirm_closed"] and not shown.confirm_closed:
        return f"Treadle can no longer tell whether {name} is open elsewhere."
    return None


def ask(tx: Transaction, source: ThreadRow, proposal: Proposal, run: str | None) -> None:
    """The action belongs to no attempt, so it outlives the turn."""
    action = Action(
        id=new_id(),
        kind="proposal",
        thread=source.id,
        run=run,
        opened_at=moment(tx.now),
        title=f"{title_of(tx, source)} wants to {_wish(proposal)} “{proposal.target_title}”",
        detail=proposal.asked_again or "",
        command=proposal.text if _is_command(proposal) else None,
        proposal=proposal,
        options=list(_LABELS),
        labels=_LABELS,
    )
    actions.open_action(tx, action, request=proposal.delivery)


def read(db: Reader, action: ActionRow) -> Proposal:
    proposal = actions.read_action(db, action).proposal
    assert proposal, "only the action of a proposal comes here"
    return proposal


def _of_agent(agent: KnownAgent) -> dict[str, Any]:
    runs_commands = agent.profile.runs_commands
    return {"agent": agent.title, "agent_name": agent.name, "runs_commands": runs_commands}


def _is_command(proposal: Proposal) -> bool:
    return proposal.runs_commands and proposal.intent != "message"


def _wish(proposal: Proposal) -> str:
    if _is_command(proposal):
        return "run a command in the new thread" if proposal.child else "run a command in"
    return "start the child" if proposal.child else _WISHES[proposal.intent]
