from tests.support.repositories import commit, git, make_repository, write
from tests.support.world import refusal


async def test_the_users_own_edits_are_never_published_for_a_thread(world, project):
    await project.make({"a.txt": "a\n", "b.txt": "b\n"})
    git(world.folder, "init", "-q", "--bare", "remote.git")
    project.git("remote", "add", "origin", str(world.folder / "remote.git"))
    write(project.root, {"a.txt": "a\nmine\n", "u.txt": "mine\n"})
    thread = await project.thread("git checkout a.txt; rm u.txt", worktree=False)
    [run] = (await world.call("run.list", thread=thread)).items
    await world.call("run.revert", run=run.id)

    await project.run(thread, "echo theirs >> b.txt")
    assert (await project.work(thread)).uncommitted == ["b.txt"]
    assert (await project.act("push", thread)).status == "succeeded"
    assert project.git("show", "--format=", "--name-only", "@{upstream}").split() == ["b.txt"]

    await project.run(thread, "echo theirs >> a.txt")
    await project.run(thread, "echo theirs >> b.txt")
    assert (await project.work(thread)).with_your_edits == ["a.txt"]
    write(project.root, {"b.txt": "mine now\n"})
    assert "in a.txt, b.txt." in (await refusal(world.call("thread.push", thread=thread))).message


async def test_a_commit_that_only_a_worktrees_submodule_has_cannot_land(world, project):
    await project.make({"a.txt": "a\n"})
    allow = ("-c", "protocol.file.allow=always")
    project.git(*allow, "submodule", "add", "-q", str(make_repository(world.folder / "lib")), "lib")
    commit(project.root, {})
    thread = await project.thread("echo b > b.txt")
    folder = await project.folder(thread)
    git(folder, *allow, "submodule", "update", "-q", "--init")
    git(
        folder / "lib",
        "-c",
        "user.name=T",
        "-c",
        "user.email=t@example.invalid",
        "commit",
        "-qm",
        "x",
        "--allow-empty",
    )
    assert "submodule lib" in (await refusal(world.call("thread.land", thread=thread))).message

    git(folder / "lib", "push", "-q", "origin", "HEAD:refs/heads/new")
    project.git("update-index", "--assume-unchanged", "a.txt")
    write(project.root, {"a.txt": "mine\n"})
    await project.run(thread, "echo theirs > a.txt")
    assert (await project.act("land", thread)).paths == ["a.txt"]
