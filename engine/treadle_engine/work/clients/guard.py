"""Holds every call to what its operation needs."""

from typing import Any

from treadle_engine.contracts.access import Actor, Grant, Needs, Role
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.operation import AnyOperation, RequestT
from treadle_engine.store.transaction import Reader
from treadle_engine.threads.access import has_grant, has_role
from treadle_engine.work.clients.credentials import require_valid
from treadle_engine.work.clients.references import references_of, sees_project
from treadle_engine.work.clients.reserved import refuse_reserved_fields
from treadle_engine.work.projects import find_project

_GRANTS = {
    Needs.CREATE_THREADS: Grant.CREATE_THREADS,
    Needs.OBSERVE: Grant.OBSERVE,
    Needs.CARRY: Grant.CARRY,
    Needs.LIFECYCLE: Grant.LIFECYCLE,
}
_ROLES: dict[Needs, Role] = {
    Needs.OBSERVER: "observer",
    Needs.PARTICIPANT: "participant",
    Needs.OWNER: "owner",
    Needs.OBSERVE: "participant",
    Needs.CARRY: "participant",
    Needs.LIFECYCLE: "participant",
}
# A thread that is only mentioned must be readable. These two let the new thread affect it.
_ROLES_BY_FIELD: dict[str, Role] = {"owner": "participant", "share": "participant"}


def admit(
    db: Reader, now: float, actor: Actor, operation: AnyOperation, request: RequestT
) -> RequestT:
    """Refuse, or return the request with whole ids, so that its handler acts on what was judged."""
    if actor.kind == "client":
        require_valid(db, now, actor)
    if operation.needs is Needs.AGENT:
        if actor.kind != "agent":
            message = f"{operation.name} is an agent's tool. Use the operations of `relay` instead."
            raise TreadleError(Code.DENIED, message)
        return request
    if actor.kind == "user":
        return request
    if actor.kind == "agent":
        message = f"An agent may not call {operation.name}. Ask the user to do it."
        raise TreadleError(Code.DENIED, message)
    if operation.needs is Needs.USER:
        raise TreadleError(Code.DENIED, f"Only the user may call {operation.name}.")
    if grant := _GRANTS.get(operation.needs):
        require_grant(db, actor, grant, operation.name)
    ids = {} if operation.needs is Needs.ANYONE else _check_roles(db, actor, operation, request)
    # Beside an address, a project is only what the sender believes of it, for the inbox to compare.
    is_addressed = "address" in operation.request.model_fields
    if (project := getattr(request, "project", None)) and not is_addressed:
        ids["project"] = find_project(db, project, sees_project(db, actor)).id
    request = request.model_copy(update=ids)
    refuse_reserved_fields(db, operation.name, request)
    return request


def require_grant(db: Reader, actor: Actor, grant: Grant, purpose: str) -> None:
    if not has_grant(db, actor.id, grant):
        raise TreadleError(
            Code.DENIED,
            f"{purpose} needs the grant “{grant}”. The user gives it with `treadle client grant`.",
        )


def _check_roles(
    db: Reader, actor: Actor, operation: AnyOperation, request: RequestT
) -> dict[str, Any]:
    ids: dict[str, Any] = {}
    unmet = _ROLES.get(operation.needs)
    for field, find in references_of(operation.name, request):
        role, unmet = unmet or _ROLES_BY_FIELD.get(field, "observer"), None
        given = getattr(request, field)
        several = isinstance(given, list)
        found = [find(db, actor, each) for each in (given if several else [given])]
        if not all(has_role(db, actor.id, t, role) for each in found for t in each.threads):
            raise TreadleError(
                Code.DENIED,
                f"{operation.name} needs the role “{role}” in that thread. "
                "An owner gives it with `treadle thread add-member`.",
            )
        ids[field] = [each.id for each in found] if several else found[0].id
    if unmet:
        raise TreadleError(Code.DENIED, f"Name a thread of your own for {operation.name}.")
    return ids
