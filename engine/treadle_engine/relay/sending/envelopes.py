"""Filling in an envelope for the user, and holding one to what is true."""

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.relay import SendRelay
from treadle_engine.contracts.relay_models import ThreadLocatorV1, ThreadMessageEnvelopeV1
from treadle_engine.relay.sending.letters import Letter, digest_of, require_ttl
from treadle_engine.relay.target import Target
from treadle_engine.store.clock import moment
from treadle_engine.store.tables import ThreadRow
from treadle_engine.store.transaction import new_id


def fill_in(
    request: SendRelay, actor: Actor, source: ThreadRow | None, target: Target, now: float
) -> ThreadMessageEnvelopeV1:
    ttl = request.ttl_seconds or limits.RELAY_DEFAULT_TTL_SECONDS
    require_ttl(ttl)
    return ThreadMessageEnvelopeV1(
        source=_locator_of(source, actor) if source else None,
        target=target.locator,
        actor=actor.id,
        project=source.project if source else target.locator.project,
        role="user",
        mode="user_authored",
        message_ref=digest_of(request.text),
        attachment_refs=request.attachments,
        intent=request.intent,
        expected_revision=request.expected_revision,
        expected_turn=request.expected_turn,
        idempotency_key=request.key or new_id(),
        # The envelope rounds times, which must not take the longest expiry past its limit.
        expires_at=moment(now + min(ttl, limits.RELAY_TTL_SECONDS - 1)),
        depth=1,
    )


def letter_in(envelope: ThreadMessageEnvelopeV1, text: str, actor: Actor, now: float) -> Letter:
    """Refuses what is wrong whatever its threads."""
    if envelope.role != "user":
        message = "A relayed message enters only in the role “user”."
        raise TreadleError(Code.ROLE_NOT_USER, message)
    if envelope.depth > 1:
        message = "A message is relayed once and no further, so its depth must be 1."
        raise TreadleError(Code.DEPTH_EXCEEDED, message)
    if envelope.actor != actor.id:
        raise TreadleError(Code.DENIED, f"The envelope's actor must be the caller, “{actor.id}”.")
    if envelope.mode != "user_authored":
        message = "Only an approval sends an agent's proposal. Use the mode “user_authored”."
        raise TreadleError(Code.DENIED, message)
    if envelope.message_ref != digest_of(text):
        message = "`message_ref` must be “sha256:” and the digest of the text in UTF-8."
        raise TreadleError(Code.INVALID, message)
    require_ttl(envelope.expires_at.timestamp() - now)
    return Letter(
        text=text,
        intent=envelope.intent,
        attachments=tuple(envelope.attachment_refs),
        expected_revision=envelope.expected_revision,
        expected_turn=envelope.expected_turn,
        expires_at=envelope.expires_at.timestamp(),
    )


def require_addressed(
    envelope: ThreadMessageEnvelopeV1, source: ThreadRow | None, target: Target
) -> None:
    given, found = envelope.target, target.locator
    project = source.project if source else found.project
    source_project = envelope.source.project if envelope.source else project
    if (envelope.project, source_project, given.project) != (project, project, found.project):
        message = "The envelope names a project that is not its thread's. Read the threads again."
        raise TreadleError(Code.OTHER_PROJECT, message)
    reached_by = {"source_kind", "adapter", "capability_revision"}
    if given.model_dump(include=reached_by) != found.model_dump(include=reached_by):
        message = "The target's agent is not the one that its locator names. Read the thread again."
        raise TreadleError(Code.CAPABILITY_CHANGED, message)


def _locator_of(source: ThreadRow, actor: Actor) -> ThreadLocatorV1:
    return ThreadLocatorV1(
        source_kind="treadle",
        adapter=source.agent,
        project=source.project,
        thread=source.id,
        actor_scope=actor.id,
        capability_revision=None,
    )
