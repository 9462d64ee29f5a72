"""Proposing as a thread's agent, and deciding as the user."""

from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.operations import find_operation


async def tool(world, caller, name, /, **fields):
    operation = find_operation(f"tool.{name}")
    agent = Actor(kind="agent", id=f"thread:{caller}")
    return await world.engine.call(agent, operation, operation.request(**fields))


async def propose(world, source, target, text="Hello", **fields):
    """The action that asks the user."""
    reply = await tool(world, source, "thread_send", thread=target, text=text, **fields)
    assert reply.receipt.status == "proposed"
    [action] = [a for a in await world.actions(source) if a.proposal.delivery == reply.receipt.id]
    return action


async def decide(world, action, option="allow"):
    return await world.call("action.resolve", action=action.id, option=option)


async def approve(world, *actions, key=None, **changes):
    proposals = [{"action": a.id, "digest": a.proposal.digest} | changes for a in actions]
    return (await world.call("relay.approve", proposals=proposals, key=key)).items


async def receipt_of(world, action):
    return await world.call("relay.show", delivery=action.proposal.delivery)


async def as_it_stands(world, action):
    items = await world.items(action.thread, "action")
    return next(item.action for item in items if item.action.id == action.id)


async def notes_from_treadle(world, thread):
    return [post.text for post in await world.items(thread, "post") if not post.relayed]
