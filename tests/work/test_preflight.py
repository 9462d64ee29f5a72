import shlex
import shutil
import subprocess

import pytest

from tests.support import fake_agent
from tests.support.fake_agent import fake_script
from tests.support.world import refusal
from treadle_engine.contracts import limits
from treadle_engine.store.disk import Disk


def install(path, comment=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        f"#!/bin/sh\n# {comment}\necho >> {path}.starts\nexec {shlex.join(fake_agent.COMMAND)}\n"
    )
    path.chmod(0o755)


async def preflight(world, thread):
    return await world.call("thread.preflight", thread=thread)


async def test_an_agent_goes_from_missing_to_found_to_ready_and_finding_starts_nothing(world, home):
    thread = await world.thread("qwen")
    [missing] = (await preflight(world, thread)).blockers
    assert missing.code == "agent_missing" and (missing.fix.kind, missing.fix.subject) == (
        "install",
        "qwen",
    )
    assert (await world.call("thread.new", project="project")).agent == "shell"

    install(home / "bin/qwen")
    with (home / ".profile").open("a") as profile:
        profile.write('PATH="$HOME/bin:$PATH"\n')
    [disabled] = (await preflight(world, thread)).blockers
    assert disabled.code == "agent_disabled"
    assert (await world.call("thread.new", project="project")).agent == "qwen"
    assert not (home / "bin/qwen.starts").exists()

    enabled = await world.apply(disabled.fix)
    assert enabled.state == "ready" and enabled.capability_revision
    assert await world.blockers(thread) == []


async def test_a_blocked_send_admits_nothing_and_the_draft_stays(world):
    thread = await world.thread()
    await world.call("draft.save", thread=thread, text="my words", send_key="k")
    await world.call("agent.disable", agent="fake")
    refused = await refusal(world.send(thread, "my words", key="k"))
    assert (refused.code, refused.blockers[0]["code"]) == ("blocked", "agent_disabled")
    assert await world.items(thread) == []
    assert (await world.call("draft.show", thread=thread)).text == "my words"

    await world.call("agent.enable", agent="fake")
    await world.send(thread, "my words", key="k")
    await world.call("draft.save", thread=thread, text="my words", send_key="k")
    draft = await world.call("draft.show", thread=thread)
    assert draft.text == "" and draft.send_key != "k"


async def test_a_run_blocked_at_dispatch_stays_queued_and_starts_when_it_clears(world):
    thread = await world.thread()
    _, gate = await world.busy(thread)
    run = await world.send(thread, "later")
    await world.call("agent.disable", agent="fake")
    gate.touch()
    [blocker] = (await world.until_held(run, "blocker")).hold.blockers
    await world.apply(blocker.fix)
    assert (await world.ended(run)).status == "succeeded"


async def test_a_new_version_is_a_warning_and_a_lost_method_is_a_blocker(world):
    program = world.folder / "bin/agent"
    install(program)
    first = await world.add_fake(command=[str(program)])
    thread = await world.thread()

    world.fake_profile(version="9.9")
    install(program, "upgraded")
    upgraded = await preflight(world, thread)
    assert upgraded.ready and [each.code for each in upgraded.warnings] == ["version_changed"]

    world.fake_profile(version="10.0", resume=False)
    install(program, "upgraded once more")
    [blocker] = (await preflight(world, thread)).blockers
    assert blocker.code == "capability_changed" and "resume" in blocker.message
    assert (await world.apply(blocker.fix)).capability_revision != first.capability_revision
    accepted = await preflight(world, thread)
    assert (accepted.blockers, accepted.warnings) == ([], [])


async def test_a_program_that_no_longer_starts_says_why(world):
    program = world.folder / "bin/agent"
    install(program)
    await world.add_fake(command=[str(program)])
    thread = await world.thread()
    program.write_text("#!/bin/sh\necho 'libfoo is missing' >&2\nexit 1\n")
    [blocker] = (await preflight(world, thread)).blockers
    assert blocker.code == "agent_missing" and "libfoo is missing" in blocker.message
    install(program)
    assert await world.blockers(thread) == []


async def test_a_removed_agent_blocks_its_thread_and_offers_another(world):
    thread = await world.thread()
    await world.add_fake("other")
    await world.call("agent.remove", agent="fake")
    [blocker] = (await preflight(world, thread)).blockers
    assert blocker.code == "agent_missing"
    assert (await world.apply(blocker.other_fixes[0])).agent == "other"
    assert (await refusal(world.call("agent.remove", agent="shell"))).code == "denied"


async def test_an_unknown_model_and_an_unheld_authority_block(world):
    world.fake_profile(models=["small", "large"])
    thread = await world.thread(model="huge")
    assert await world.blockers(thread) == ["model_unsupported"]
    await world.call("thread.update", thread=thread, model="large")
    assert (await world.do(thread, "hello")).model == "large"

    shell = await world.thread("shell", authority="read-only")
    assert await world.blockers(shell) == ["authority_unsupported"]
    await world.call("thread.update", thread=shell, authority="ask")
    assert (await preflight(world, shell)).enforcement_note == "relies on the agent asking"


async def test_a_missing_folder_is_refused_and_a_moved_one_can_be_found_again(world):
    gone = await refusal(world.call("project.add", path=str(world.folder / "nowhere")))
    assert gone.code == "not_found" and "nowhere" in gone.message

    thread = await world.thread("shell", authority="full")
    moved = shutil.move(world.workspace, world.folder / "moved")
    assert await world.blockers(thread) == ["workspace_missing"]
    assert (await world.call("thread.show", thread=thread)).workspace_state == "missing"
    assert (await refusal(world.send(thread, "pwd"))).code == "blocked"
    await world.call("project.relocate", project="project", path=str(moved))
    assert (await world.do(thread, "pwd")).answer == f"{moved}\n"


async def test_low_disk_refuses_new_work_and_lets_admitted_work_end(world, monkeypatch):
    thread = await world.thread()
    run, gate = await world.busy(thread)
    monkeypatch.setattr(Disk, "free_bytes", lambda disk: limits.FREE_DISK_BYTES)
    refused = await refusal(world.send(thread, "more"))
    assert [blocker["code"] for blocker in refused.blockers] == ["disk_low"]
    gate.touch()
    assert (await world.ended(run)).status == "succeeded"


@pytest.mark.parametrize("real_agent", ["codex"], indirect=True)
async def test_instructions_say_what_is_read_what_is_ignored_and_what_changed(world, real_agent):
    agent = real_agent
    await world.call(
        "agent.add", name="own", protocol="codex", command=agent.command, env=agent.env
    )
    agents_file = world.workspace / "AGENTS.md"
    agents_file.write_text("Be brief.\n")
    (world.workspace / "GEMINI.md").write_text("Be long.\n")
    thread = await world.thread("own")

    async def instructions():
        return [(i.name, i.read, i.change) for i in (await preflight(world, thread)).instructions]

    assert await instructions() == [("AGENTS.md", True, None), ("GEMINI.md", False, None)]
    assert list((await world.do(thread, "hello")).instruction_digests) == [str(agents_file)]
    agents_file.write_text("Be briefer.\n")
    await world.call("project.update", project="project", instructions="Use tabs.")
    assert (await instructions())[:2] == [
        ("AGENTS.md", True, "changed"),
        ("Project instructions", True, "new"),
    ]
    agents_file.unlink()
    assert ("AGENTS.md", False, "removed") in await instructions()


async def test_warnings_do_not_block(world):
    subprocess.run(["git", "init", "-q", "-b", "trunk", world.workspace], check=True)
    (world.workspace / "draft.txt").write_text("uncommitted")
    thread = await world.thread()
    await world.do(
        thread, fake_script({"update": {"sessionUpdate": "usage_update", "used": 95, "size": 100}})
    )
    await world.busy(await world.thread())
    result = await preflight(world, thread)
    assert result.ready and result.workspace.branch == "trunk"
    codes = [warning.code for warning in result.warnings]
    assert codes == ["workspace_shared", "workspace_dirty", "context_low"]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        pytest.param("é" * (limits.MESSAGE_BYTES // 2) + "x", "limit", id="too long"),
        pytest.param(" \n", "invalid", id="empty"),
        pytest.param("half a pair \ud83d", "invalid", id="not Unicode"),
    ],
)
async def test_a_message_that_cannot_be_sent_is_refused_and_the_engine_goes_on(world, text, code):
    thread = await world.thread()
    assert (await refusal(world.send(thread, text))).code == code
    longest = "é" * (limits.MESSAGE_BYTES // 2)
    assert (await world.do(thread, longest)).text == longest
    assert world.prompts() == [[longest]]
