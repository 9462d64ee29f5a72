"""Makes a backlog of streamed text cheap to store, so that an engine that is behind catches up."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from treadle_engine.contracts.events import AgentEvent, TextAdded
from treadle_engine.contracts.host import EventBatch


def joined(batches: Iterable[EventBatch]) -> list[EventBatch]:
    """One batch for each carrier, under the number of its last, with the same effect."""
    of_carriers: dict[str, list[EventBatch]] = {}
    for batch in batches:
        own = of_carriers.setdefault(batch.carrier, [])
        # A replayed batch adds nothing.
        if not own or batch.number > own[-1].number:
            own.append(batch)
    return [own[0] if len(own) == 1 else _as_one(own) for own in of_carriers.values()]


def _as_one(batches: list[EventBatch]) -> EventBatch:
    events = (event for batch in batches for event in batch.events)
    return batches[-1].model_copy(update={"events": list(_with_text_joined(events))})


def _with_text_joined(events: Iterable[AgentEvent]) -> Iterator[AgentEvent]:
    for text, neighbours in groupby(events, key=_text_that_grows):
        if text is None:
            yield from neighbours
        else:
            pieces = [each for each in neighbours if isinstance(each, TextAdded)]
            yield pieces[0].model_copy(update={"text": "".join(each.text for each in pieces)})


def _text_that_grows(event: AgentEvent) -> tuple[str, str] | None:
    if isinstance(event, TextAdded) and not event.replace:
        return event.item, event.channel
    return None
