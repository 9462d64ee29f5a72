"""From Send until the process of a warm agent has read the prompt."""

import asyncio
import time

from tests.bench.timing import make_sources, median_ms, source_path, source_text
from tests.support.fake_agent import fake_script
from tests.support.repositories import git, write

FILES = 10_000
TRIES = 15
MODIFIED, UNTRACKED = 3, 2
# As a user's would, the send finds the engine at rest.
PAUSE_SECONDS = 0.2


async def test_send(idle_world, report, size):
    world, files = idle_world, size(FILES)
    make_sources(world.workspace, files)
    await world.start_process()
    thread = await world.thread()
    await world.do(thread, "The first turn starts the agent.")
    cases = {"": ([], []), ", untouched since the last turn": ([], [])}
    for turn in range(1, TRIES + 1):
        edits = edit(world.workspace, files, turn)
        for sends, statuses in cases.values():
            statuses.append(await time_status(world.workspace, edits))
            sends.append(await time_send(world, thread))
            await assert_snapshot_holds(world, thread, edits)
    for case, (sends, statuses) in cases.items():
        report(
            name=f"Send until a warm agent has the prompt, {files:,}-file repository{case}",
            unit="ms",
            value=median_ms(sends),
            baseline=median_ms(statuses),
            baseline_name="git status",
            target=median_ms(statuses) + 30,
            rule="that plus 30 ms",
        )


async def time_status(workspace, edits):
    await asyncio.sleep(PAUSE_SECONDS)
    began = time.monotonic()
    status = git(workspace, "status", "--porcelain")
    seconds = time.monotonic() - began
    assert len(status.splitlines()) == len(edits)
    return seconds


async def time_send(world, thread):
    clock = world.folder / "clock"
    text = "Go on. " + fake_script({"clock": clock}, {"say": "ok"})
    await asyncio.sleep(PAUSE_SECONDS)
    began = time.monotonic()
    assert (await world.do(thread, text)).status == "succeeded"
    seconds = float(clock.read_text()) - began
    assert seconds > 0
    return seconds


def edit(workspace, files, turn):
    """Each of them has new content for each turn, so the next snapshot has files to store."""
    paths = [source_path(number * files // MODIFIED) for number in range(MODIFIED)]
    for old in workspace.glob("draft_*.py"):
        old.unlink()
    paths += [f"draft_{turn}_{number}.py" for number in range(UNTRACKED)]
    edits = {path: source_text(number, turn) for number, path in enumerate(paths)}
    write(workspace, edits)
    return edits


async def assert_snapshot_holds(world, thread, edits):
    before = (await world.call("diff.list", thread=thread, scope="run")).before
    [snapshots] = world.home.glob("**/snapshots.git")
    for path, text in edits.items():
        assert git(snapshots, "show", f"{before}:{path}") + "\n" == text
