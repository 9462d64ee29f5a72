"""A question that Treadle itself puts to the user, as an action with fixed options."""

from typing import NamedTuple

from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.actions import Action, ActionKind
from treadle_engine.store.clock import moment
from treadle_engine.store.tables import ActionRow
from treadle_engine.store.transaction import Transaction, new_id
from treadle_engine.threads import actions


class Option(NamedTuple):
    label: str
    outcome: str
    """What the thread says once it is chosen."""


class Choice:
    def __init__(self, kind: ActionKind, **options: Option) -> None:
        self.kind: ActionKind = kind
        self._options = options

    def ask(
        self,
        tx: Transaction,
        thread: str,
        title: str,
        detail: str,
        *,
        run: str | None = None,
        job: str | None = None,
        folder: str | None = None,
    ) -> None:
        """The `job` that it is about is kept as the row's `request`."""
        action = Action(
            id=new_id(),
            kind=self.kind,
            thread=thread,
            run=run,
            opened_at=moment(tx.now),
            title=title,
            detail=detail,
            folder=folder,
            options=list(self._options),
            labels={name: option.label for name, option in self._options.items()},
        )
        actions.open_action(tx, action, request=job)

    def resolve(self, tx: Transaction, action: ActionRow, option: str, actor: Actor) -> None:
        actions.resolve_action(tx, action, option, actor.id, self._options[option].outcome)
