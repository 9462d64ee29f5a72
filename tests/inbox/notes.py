"""Leaving notes, and carrying a thread from outside."""


async def leave(world, thread, text, sender=None, **other):
    card = await world.call("inbox.describe", address=f"thread:{thread}")
    terms = card.model_dump(exclude={"open", "unknown"}) | other
    return await (sender or world).call("inbox.send", text=text, **terms)


async def writer(world, thread, name="ci"):
    client = await world.client(name, send=[f"thread:{thread}"])
    await world.call("inbox.allow", thread=thread, writers=[client.id])
    return client


async def fate(caller, note, **options):
    shown = await caller.call("note.show", note=note.id, **options)
    return shown.state, shown.waits


async def carried_thread(world):
    grants = ["create_threads", "carry", "observe", "lifecycle"]
    carrier = await world.client("carrier", grants=grants)
    project = await world.call("project.add", path=str(world.workspace))
    return carrier, (await carrier.call("carrier.new_thread", project=project.id)).id


async def claim(carrier, thread):
    """The thread's live or next attempt, as the fields that fence a call."""
    attempt = (await carrier.call("attempt.start", thread=thread)).attempt
    claimed = await carrier.call("attempt.claim", attempt=attempt.id)
    return {"attempt": claimed.id, "epoch": claimed.epoch}
