"""Clients' secrets and their instances' tokens. The store holds only digests."""

import hashlib
import secrets

from treadle_engine.contracts.access import CLIENT_PREFIX, Actor
from treadle_engine.contracts.clients import ClientState
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store.transaction import Reader
from treadle_engine.threads.access_tables import CLIENTS, INSTANCES, ClientRow


def new_secret() -> str:
    # The prefix keeps it from ever looking like a command's option.
    return f"treadle_{secrets.token_urlsafe(32)}"


def digest_of(secret: str) -> str:
    """A secret is 256 random bits, so a plain hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def state_of(client: ClientRow, now: float) -> ClientState:
    if client.revoked_at is not None:
        return "revoked"
    return "expired" if client.expires_at is not None and client.expires_at <= now else "active"


def holder_of(db: Reader, token: str) -> Actor | None:
    digest = digest_of(token)
    if client := db.first(CLIENTS, CLIENTS.c.secret_digest == digest):
        return Actor("client", client.id, credential=digest)
    if instance := db.first(INSTANCES, INSTANCES.c.token_digest == digest):
        return Actor("client", instance.client, instance.id)
    return None


def require_valid(db: Reader, now: float, actor: Actor) -> None:
    name = actor.id.removeprefix(CLIENT_PREFIX)
    client = db.find(CLIENTS, actor.id)
    if client is None:
        raise TreadleError(Code.UNAUTHENTICATED, f"There is no client “{name}”.")
    if (state := state_of(client, now)) != "active":
        lapse = "was revoked" if state == "revoked" else "has expired"
        raise TreadleError(
            Code.UNAUTHENTICATED,
            f"The client “{name}” {lapse}. The user can give it a new secret with "
            f"`treadle client renew {name}`.",
        )
    if actor.credential not in (None, client.secret_digest):
        raise TreadleError(Code.UNAUTHENTICATED, f"The secret of “{name}” has been replaced.")
    if actor.instance:
        instance = db.find(INSTANCES, actor.instance)
        if instance is None or instance.expires_at <= now:
            message = "That instance has ended. Open another with the client's secret."
            raise TreadleError(Code.UNAUTHENTICATED, message)
