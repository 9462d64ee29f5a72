from pathlib import Path

from tests.support.crashing import crash
from tests.support.fake_agent import fake_script
from tests.support.repositories import commit, git, user_state
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.store.tables import ENVIRONMENTS, THREADS
from treadle_engine.work.races.tables import RACES

FAKE, SHELL = {"agent": "fake"}, {"agent": "shell"}


async def project_of(world):
    return (await world.call("project.add", path=str(world.workspace))).id


async def test_a_race_from_a_draft_to_its_winner(world, repository):
    composer, project = await world.thread(), await project_of(world)
    (source := world.folder / "spec.txt").write_text("the spec")
    spec = await world.call("attachment.add", thread=composer, path=str(source), draft=True)
    text = "Add a file\n" + fake_script({"write": "new.txt", "text": "a\nb\n"}, {"say": "Done"})
    await world.call("draft.save", thread=composer, text=text, send_key="draft")
    request = {"project": project, "text": text, "attachments": [spec.id], "key": "draft"}
    base = git(repository, "rev-parse", "HEAD")

    race = await world.call("race.start", entrants=[FAKE, FAKE], **request)
    commit(repository, {"later.txt": "The base moves on while the worktrees are made.\n"})

    assert await world.call("race.start", entrants=[FAKE, FAKE], **request) == race
    draft = await world.call("draft.show", thread=composer)
    assert (draft.text, draft.attachments) == ("", [])
    await world.call("thread.delete", thread=composer)
    for entry in race.entries:
        run = await world.ended(entry.run.id)
        assert (run.status, [each.state for each in run.attachments]) == ("succeeded", ["ready"])
    assert ["spec.txt" in str(prompt) for prompt in world.prompts()] == [True, True]
    shown = await world.call("race.show", race=race.id[:8])
    first, second = (entry.thread for entry in shown.entries)
    assert [first.title, second.title] == [f"fake {number} · Add a file" for number in (1, 2)]
    assert first.workspace != second.workspace
    for entry in shown.entries:
        assert git(entry.thread.workspace, "rev-parse", "HEAD") == base
        assert (entry.thread.added, entry.landed, entry.seconds > 0) == (2, False, True)
    assert not (repository / "new.txt").exists()

    outsider = await world.thread()
    assert (
        await refusal(world.call("race.finish", race=race.id, winner=outsider))
    ).code == "invalid"
    await world.call("race.finish", race=race.id, winner=first.id)
    landing = await world.call("thread.land", thread=first.id)
    assert (await world.call("job.wait", job=landing.id)).status == "succeeded"
    finished = await world.call("race.show", race=race.id)
    assert finished.winner == first.id
    states = [(entry.landed, entry.thread.archived) for entry in finished.entries]
    assert states == [(True, False), (False, True)]

    await world.call("thread.delete", thread=first.id)
    rest = await world.call("race.show", race=race.id)
    assert (rest.winner, rest.entries[0].run.attachments[0].state) == (None, "ready")
    await world.call("thread.delete", thread=second.id)
    assert not Path(second.workspace).exists()
    assert world.store.db.count(RACES) == 0
    again = world.call("race.start", entrants=[FAKE, FAKE], **request)
    assert (await refusal(again)).code == "not_found"


async def blockers_of(world, **request):
    error = await refusal(world.call("race.start", project=await project_of(world), **request))
    assert error.code == "blocked"
    assert (await world.call("thread.list")).items == []
    await eventually(lambda: world.store.db.count(THREADS) == 0)
    assert world.store.db.count(ENVIRONMENTS) == 1
    return error.to_json()["error"]["blockers"]


async def test_one_blocked_entrant_starts_nobody(world, repository):
    await world.add_fake()
    await world.call("agent.disable", agent="fake")
    before = user_state(repository)
    [blocker] = await blockers_of(world, text="touch ran", entrants=[SHELL, FAKE], authority="full")
    assert (blocker["code"], blocker["message"][:6]) == ("agent_disabled", "fake: ")
    assert (blocker["fix"]["operation"], blocker["other_fixes"]) == ("agent.enable", [])
    assert (user_state(repository), world.prompts()) == (before, [])

    (repository / ".treadle.toml").write_text('[worktree]\nsetup = "true"\n')
    [blocker] = await blockers_of(world, text="true", entrants=[SHELL, SHELL], authority="full")
    assert (blocker["code"], blocker["fix"]["kind"]) == ("project_untrusted", "trust")


async def test_a_race_is_never_run_in_one_folder(world):
    [blocker] = await blockers_of(
        world, text="touch ran", entrants=[SHELL, SHELL], authority="full"
    )
    assert blocker["code"] == "no_commits"
    assert list(world.workspace.iterdir()) == []


async def start_race(victim, project):
    victim.arm(victim.engine.work.preflights, "check")
    await victim.call("race.start", project=project, text="true", entrants=[SHELL, SHELL])


async def test_a_start_that_was_killed_leaves_nothing(world, repository):
    project = await project_of(world)
    await world.stop()
    assert (await crash(world, "after check", start_race, project))[-1] == "after check"
    await world.start()
    assert (await world.call("thread.list")).items == []
    await eventually(lambda: world.store.db.count(THREADS) == 0)
    assert world.store.db.count(ENVIRONMENTS) == 1
