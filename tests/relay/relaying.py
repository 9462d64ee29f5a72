"""Sending a relay as the user, and looking at what became of it."""

import hashlib
from datetime import UTC, datetime, timedelta

from tests.support.waiting import eventually


async def send(world, source, target, text="Hello", **fields):
    return await world.call("relay.send", source=source, target=target, text=text, **fields)


async def settled(world, receipt):
    final = await world.call("relay.show", delivery=receipt.id, timeout=30)
    assert final.settled_at, final
    return final


async def deliveries(world, thread):
    return (await world.call("relay.deliveries", thread=thread)).items


async def progress(world, thread, receipt, condition=lambda each: True):
    async def look():
        [found] = [
            each for each in await deliveries(world, thread) if each.receipt.id == receipt.id
        ]
        return found if condition(found) else None

    return await eventually(look)


async def answers(world, source):
    """The notes that came back to a thread."""
    posts = await world.items(source, "post")
    return [post for post in posts if post.relayed and post.purpose == "notice"]


async def envelope(world, source_thread, target_thread, text="Hello", **changes):
    source = (await world.call("relay.read", locator=source_thread)).locator
    return {
        "source": source,
        "target": (await world.call("relay.read", locator=target_thread)).locator,
        "actor": "user",
        "project": source.project,
        "role": "user",
        "mode": "user_authored",
        "message_ref": "sha256:" + hashlib.sha256(text.encode()).hexdigest(),
        "intent": "follow_up",
        "idempotency_key": "key",
        "expires_at": datetime.now(UTC) + timedelta(minutes=5),
        "depth": 1,
    } | changes
