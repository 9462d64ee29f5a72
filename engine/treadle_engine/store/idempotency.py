"""Idempotency keys: the same request again gets the first reply."""

import hashlib
import json
from dataclasses import dataclass
from typing import Self

from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.base import Model, Request
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.threads import Thread
from treadle_engine.store.tables import REQUESTS
from treadle_engine.store.transaction import Reader, Transaction


@dataclass(frozen=True)
class KeyedRequest:
    actor: str
    key: str
    digest: str

    @classmethod
    def of(cls, actor: Actor, operation: str, key: str, request: Request) -> Self:
        # Without defaults, a field that a later release adds leaves old digests as they were.
        fields = request.model_dump(mode="json", exclude={"key"}, exclude_defaults=True)
        canonical = json.dumps([operation, fields], sort_keys=True)
        return cls(actor.id, key, hashlib.sha256(canonical.encode()).hexdigest())

    def first_reply(self, db: Reader) -> str | None:
        row = db.find(REQUESTS, self.actor, self.key)
        if row is None:
            return None
        if row.digest != self.digest:
            message = f"The key “{self.key}” was used for a different request. Choose a new key."
            raise TreadleError(Code.CONFLICT, message)
        if not row.reply:
            raise TreadleError(
                Code.NOT_FOUND, "That was done, and its thread has been deleted since."
            )
        return row.reply

    def remember(self, tx: Transaction, reply: Model) -> None:
        tx.insert(
            REQUESTS,
            actor=self.actor,
            key=self.key,
            digest=self.digest,
            reply=reply.model_dump_json(),
            thread=_thread_of(reply),
        )

    def amend(self, tx: Transaction, reply: Model) -> None:
        if tx.get(REQUESTS, self.actor, self.key).reply:
            tx.update(REQUESTS, self.actor, self.key, reply=reply.model_dump_json())


def _thread_of(reply: Model) -> str | None:
    thread = reply.id if isinstance(reply, Thread) else getattr(reply, "thread", None)
    return thread if isinstance(thread, str) else None


def key_was_used(db: Reader, actor: Actor, key: str) -> bool:
    return db.find(REQUESTS, actor.id, key) is not None
