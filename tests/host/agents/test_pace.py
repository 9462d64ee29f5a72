"""What keeps a streamed chunk cheap."""

import asyncio

from tests.host.agents.driver import fake_launch
from tests.support.fake_agent import fake_script
from treadle_engine.host.processes.child import ChildProcess

CHUNKS = 80


async def test_a_chunk_costs_no_task_and_no_wake_up_of_its_own(driver, monkeypatch):
    wake_ups, tasks = [], []
    receive = ChildProcess.pipe_data_received

    def counted_receive(process, fd, data):
        wake_ups.append(fd)
        receive(process, fd, data)

    def counted_task(loop, coroutine, **options):
        tasks.append(coroutine)
        return asyncio.Task(coroutine, loop=loop, **options)

    agent = await driver.open(fake_launch())
    monkeypatch.setattr(ChildProcess, "pipe_data_received", counted_receive)
    asyncio.get_running_loop().set_task_factory(counted_task)
    ended = await agent.turn(fake_script({"flood": CHUNKS, "delay": 0.005}))

    assert ended.outcome == "succeeded"
    assert agent.events.text() == "".join(f"chunk {number}\n" for number in range(CHUNKS))
    assert 0 < len(wake_ups) < CHUNKS / 4
    assert 0 < len(tasks) < 5
