"""Operations on actions and standing approvals."""

from functools import partial

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.access import Actor, Grant
from treadle_engine.contracts.actions import (
    Action,
    ListActions,
    ResolveAction,
    RevokeRule,
    StandingRule,
)
from treadle_engine.contracts.base import Done, Page, PageRequest
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store.paging import page_of_rows
from treadle_engine.store.tables import ACTIONS, RULES, ActionRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads import actions
from treadle_engine.threads.access import has_role
from treadle_engine.work.clients.guard import require_grant
from treadle_engine.work.clients.references import own_thread
from treadle_engine.work.hooks import Decision
from treadle_engine.work.operations.call import Call, Handlers

handles = Handlers()


@handles(ops.ACTION_LIST)
async def list_actions(call: Call, request: ListActions) -> Page[Action]:
    wanted = [actions.IS_OPEN, call.may_read(ACTIONS.c.thread)]
    if request.thread:
        wanted.append(ACTIONS.c.thread == own_thread(call.db, call.actor, request.thread).id)
    rows, cursor = page_of_rows(call.db, ACTIONS, request, *wanted)
    items = [actions.read_action(call.db, row) for row in rows]
    return Page[Action](items=items, next_cursor=cursor)


@handles(ops.ACTION_RESOLVE)
async def resolve(call: Call, request: ResolveAction) -> Action:
    row = _open_action(call.db, call.actor, request)

    def change(decide: Decision, tx: Transaction) -> Action:
        decide(tx)
        return actions.read_action(tx, row)

    if checked := call.work.hooks.checked_deciders.get(row.kind):
        async with checked(row, request.option, call.actor) as decide:
            return call.commit(partial(change, decide))
    return call.commit(partial(change, partial(_decide, call, row, request)))


def _open_action(db: Reader, actor: Actor, request: ResolveAction) -> ActionRow:
    row = db.resolve(ACTIONS, request.action, "action")
    _require_decider(db, actor, row)
    actions.require_open(db, row)
    options = actions.read_action(db, row).options
    if request.option not in options:
        message = f"“{request.option}” is no option here. Choose {', '.join(options)}."
        raise TreadleError(Code.INVALID, message)
    return row


def _decide(call: Call, row: ActionRow, request: ResolveAction, tx: Transaction) -> None:
    if decide := call.work.hooks.deciders.get(row.kind):
        decide(tx, row, request.option, call.actor)
    else:
        call.work.approvals.resolve(tx, row, actions.read_action(tx, row), request, call.actor)


def _require_decider(db: Reader, actor: Actor, action: ActionRow) -> None:
    if actor.kind != "user" and action.kind != "reconcile":
        raise TreadleError(Code.DENIED, "Only the user may decide that.")
    if not has_role(db, actor.id, action.thread, "owner"):
        require_grant(db, actor, Grant.LIFECYCLE, "Reconciling in a thread that you do not own")


@handles(ops.RULE_LIST)
async def list_rules(call: Call, request: PageRequest) -> Page[StandingRule]:
    rows, cursor = page_of_rows(call.db, RULES, request)
    items = [StandingRule.model_validate(row._asdict()) for row in rows]
    return Page[StandingRule](items=items, next_cursor=cursor)


@handles(ops.RULE_REVOKE)
async def revoke_rule(call: Call, request: RevokeRule) -> Done:
    def change(tx: Transaction) -> Done:
        tx.delete(RULES, RULES.c.id == tx.resolve(RULES, request.rule, "standing approval").id)
        tx.publish("rules")
        return Done()

    return call.commit(change)
