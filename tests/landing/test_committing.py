import os

from tests.landing.project import Project, program
from tests.support.repositories import git, user_state, write
from tests.support.world import refusal


async def test_a_commit_in_the_users_folder_takes_only_the_threads_files(world, project):
    await project.make({"a": "a\n", "gone": "gone\n", "staged": "1\n", "dirty": "1\n"})
    write(project.root, {"staged": "2\n", "dirty": "2\n", "untracked": "mine\n"})
    project.git("add", "staged")
    thread = await project.thread("echo b >> a; echo new > '*'; rm gone", worktree=False)
    seen = await project.work(thread)
    assert (seen.uncommitted, seen.offers) == (["*", "a", "gone"], ["commit"])
    assert "Commit instead" in (await refusal(project.act("land", thread))).message
    assert "no remote" in (await refusal(project.act("push", thread))).message

    write(project.root, {"dirty": "3\n"})
    assert (await refusal(project.act("commit", thread, tree=seen.tree))).code == "stale"

    status = user_state(project.root)["status"]
    hook = project.hook("pre-commit", "echo 'a:2 is too long'; exit 1")
    refused = await project.act("commit", thread)
    assert refused.summary.endswith("refused the commit: a:2 is too long")
    assert await project.output(refused) == "a:2 is too long\n"
    assert user_state(project.root)["status"] == status
    hook.unlink()

    project.git("config", "user.useConfigOnly", "true")
    project.git("config", "--unset", "user.email")
    assert "does not know who you are" in (await project.act("commit", thread)).summary
    project.git("config", "user.email", "tester@example.invalid")

    made = await project.act("commit", thread, tree=(await project.work(thread)).tree)
    assert made.commit == project.git("rev-parse", "HEAD")
    assert project.git("show", "--name-only", "--format=%s") == "Change it\n\n*\na\ngone"
    assert project.git("status", "--porcelain") == " M dirty\nM  staged\n?? untracked"
    write(project.root, {"a": "mine, later\n"})
    assert (await project.work(thread)).offers == []


async def test_push_pull_request_and_signing(idle_world, monkeypatch):
    """`gh` and `gpg` are stand-ins, and the remote is a folder."""
    world, project = idle_world, Project(idle_world)
    log, remote = world.folder / "gh-arguments", world.folder / "remote.git"
    gh = f'printf "%s\\n" "$@" > {log}; cat "${{7#*=}}" >> {log}; echo https://example.invalid/pull/7'
    program(world.folder / "bin" / "gh", gh)
    signer = "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo signature"
    gpg = program(world.folder / "bin" / "signer", signer)
    monkeypatch.setenv("PATH", f"{gpg.parent}:{os.environ['PATH']}")
    profile = f'PATH="{gpg.parent}:$PATH"\n'
    write(os.environ["HOME"], {".profile": profile})
    await world.start()
    await project.make({"a": "a\n"})
    git(world.folder, "init", "-q", "--bare", str(remote))
    project.git("remote", "add", "origin", str(remote))
    project.git("config", "commit.gpgSign", "true")
    project.git("config", "gpg.program", str(gpg))

    thread = await project.thread("echo b > b; git init -q nested")
    work = await project.work(thread)
    assert (work.uncommitted, work.offers) == (["b"], ["commit", "land", "push", "pull_request"])
    opened = await project.act("pull_request", thread, title="-$(x) 'y'", body="Why", draft=True)
    assert opened.url == "https://example.invalid/pull/7"
    assert git(remote, "rev-parse", work.branch) == opened.commit
    *arguments, _, body = log.read_text().splitlines()
    head = f"--head={work.branch}"
    assert arguments == ["pr", "create", "--title=-$(x) 'y'", "--draft", head, "--base=main"]
    assert body == "Why"

    # A branch that was pushed can be pushed again after a squash.
    landed = await project.landed(thread, squash=True, message="Squashed")
    for each in (opened, landed):
        assert "gpgsig signature" in project.git("cat-file", "commit", each.commit)
    await project.run(thread, "echo c > b")
    assert (await project.act("push", thread)).status == "succeeded"

    program(remote / "hooks" / "pre-receive", "echo protected; exit 1")
    await project.run(thread, "echo d > b")
    refused = await project.act("push", thread)
    assert "[remote rejected]" in refused.summary
    assert "protected" in await project.output(refused)
