"""Calling the tools as a thread's agent, and a second project to call them on."""

from tests.support.world import Caller
from treadle_engine.client.endpoint import AGENT_VARIABLE


def agent_of(world, thread):
    token = world.engine.work.carriers.of_thread(thread).terms.env[AGENT_VARIABLE]
    return Caller(world, "agent", token)


async def at_work(world, thread):
    """The thread's agent in a live turn, its run, and the file that lets the turn end."""
    run, gate = await world.busy(thread)
    return agent_of(world, thread), run, gate


async def thread_elsewhere(world, name="other", agent="fake", **settings):
    folder = world.folder / name
    folder.mkdir(exist_ok=True)
    project = await world.call("project.add", path=str(folder))
    return (await world.call("thread.new", project=project.id, agent=agent, **settings)).id
