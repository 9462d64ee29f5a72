"""All that waits for the user, across projects."""

from treadle_engine.contracts.attention import Need
from treadle_engine.store.clock import moment
from treadle_engine.store.tables import ACTIONS, DELIVERIES, RUNS, THREADS, ActionRow, DeliveryRow
from treadle_engine.store.transaction import Reader
from treadle_engine.threads import actions
from treadle_engine.threads.folding import action_id
from treadle_engine.threads.wording import counted, one_line
from treadle_engine.work.thread_rows import IS_ACTIVE, IS_KEPT, ids_of
from treadle_engine.work.views import hold_of

# Archiving silences a thread, but not where the user's files wait for a decision.
_ABOUT_FILES = ("kept_worktree", "recover_revert", "recover_landing")


def needs_of(db: Reader) -> list[Need]:
    stuck: dict[tuple[str, str | None], list[DeliveryRow]] = {}
    waiting = (DELIVERIES.c.state == "pending", DELIVERIES.c.hold.in_(["held", "blocker"]))
    in_sight = DELIVERIES.c.recipient.in_(ids_of(IS_ACTIVE))
    for delivery in db.all(DELIVERIES, *waiting, in_sight, order=DELIVERIES.c.place):
        stuck.setdefault((delivery.recipient, delivery.hold), []).append(delivery)
    due = ACTIONS.c.thread.in_(ids_of(IS_ACTIVE)) | (
        ACTIONS.c.kind.in_(_ABOUT_FILES) & ACTIONS.c.thread.in_(ids_of(IS_KEPT))
    )
    needs = [_of_action(db, row) for row in actions.open_actions(db, due)]
    needs += [_of_queue(db, deliveries) for deliveries in stuck.values()]
    return sorted(needs, key=lambda need: need.since)


def _of_action(db: Reader, row: ActionRow) -> Need:
    action = actions.read_action(db, row)
    return Need(
        kind=action.kind,
        project=db.get(THREADS, row.thread).project,
        thread=row.thread,
        action=action.id,
        item=action_id(action.id),
        title=action.title,
        detail=actions.subject_of(action),
        since=action.opened_at,
    )


def _of_queue(db: Reader, deliveries: list[DeliveryRow]) -> Need:
    first, hold = deliveries[0], hold_of(db, deliveries[0])
    state = "held" if first.hold == "held" else "blocked"
    return Need(
        kind=state,
        project=db.get(THREADS, first.thread).project,
        thread=first.required_thread,
        action=None,
        item=None,
        title=f"{counted(len(deliveries), 'queued message')} {state}",
        detail=one_line(hold.message) if hold else "",
        since=moment(db.get(RUNS, first.run).admitted_at),
    )
