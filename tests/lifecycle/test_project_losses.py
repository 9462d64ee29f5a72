from pathlib import Path

from tests.support.repositories import make_repository


async def test_a_projects_losses_name_the_work_of_its_dependents_elsewhere(world):
    make_repository(world.workspace)
    (other := world.folder / "other").mkdir()
    await world.call("project.add", path=str(other))
    owner = await world.call("thread.new", project="other", agent="shell")
    worker = await world.thread(
        "shell", authority="full", worktree=True, owner=owner.id, title="Docs"
    )
    await world.do(worker, "echo wip > wip.txt")

    losses = await world.call("project.losses", project="other")
    assert losses.threads == [owner.id, worker]
    assert [Path(path).name for path in losses.uncommitted] == ["wip.txt"]
    assert any("“Docs”" in each and "wip.txt" in each for each in losses.sentences)
