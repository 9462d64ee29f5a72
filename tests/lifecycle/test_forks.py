import re
from pathlib import Path

import pytest

from tests.support.fake_agent import fake_script
from tests.support.model_server import script
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.client.endpoint import AGENT_VARIABLE
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.events import TextAdded
from treadle_engine.host.agents.redaction import MARK, Redactor, StreamRedactor


async def real_thread(world, agent, **settings):
    await world.call(
        "agent.add", name="own", protocol=agent.protocol, command=agent.command, env=agent.env
    )
    return await world.thread("own", **settings)


async def heard(world, model_server, thread, word, *steps):
    """The words that the model has in its conversation when this one is said."""
    run = await world.do(thread, f"{word} {script(*steps, {'text': 'Done.'})}")
    assert run.status == "succeeded", run.error
    words = ("apricot", "banana", "cherry", "damson", "elder")
    return [each for each in words if model_server.times_sent(each)]


async def tool_output(world, thread):
    return "".join(item.text for item in await world.items(thread, "tool"))


@pytest.mark.parametrize("real_agent", ["codex", "opencode"], indirect=True)
async def test_an_agents_own_fork_is_of_that_moment_and_leaves_its_source_alone(
    world, repository, real_agent, model_server
):
    is_codex = real_agent.name == "codex"
    source = await real_thread(world, real_agent, authority="full")
    show_token = real_agent.run_command(f"echo token=${AGENT_VARIABLE}.")
    await heard(world, model_server, source, "apricot", *show_token)
    assert f"token={MARK}." in await tool_output(world, source)

    at_work = await world.send(source, "banana " + script({"text": "One two", "gate": "held"}))
    await eventually(lambda: model_server.reached_gate("held"))
    choice = {"worktree": True} if is_codex else {"side_chat": True}
    fork = await world.call("thread.fork", thread=source, **choice)
    assert fork.memory == "session", fork.explanation
    assert (await refusal(world.call("thread.set_workspace", thread=fork.id))).code == "conflict"
    model_server.open_gate("held")
    assert (await world.ended(at_work)).answer == "One two"
    assert await heard(world, model_server, source, "cherry") == ["apricot", "banana", "cherry"]

    steps = real_agent.run_command("echo forked > new.txt") if is_codex else []
    remembered = await heard(world, model_server, fork.id, "damson", *steps)
    assert remembered == ["apricot", "banana", "damson"]
    assert model_server.times_sent("You now work in" if is_codex else "read-only side chat") == 1
    assert "damson" not in await heard(world, model_server, source, "elder")
    assert (Path(fork.workspace) / "new.txt").exists() == is_codex
    assert not (repository / "new.txt").exists()
    if not is_codex:
        moved = await world.call("thread.fork", thread=source, worktree=True)
        assert (moved.memory, "another folder" in moved.explanation) == ("recap", True)


async def test_without_a_fork_of_its_own_the_agent_gets_a_recap(world, monkeypatch):
    source = await world.thread(title="Importer", authority="full")
    await world.do(source, "apricot " + fake_script({"say": "Noted"}))
    fork = await world.call("thread.fork", thread=source, key="once")
    assert await world.call("thread.fork", thread=source, key="once") == fork
    assert (fork.source, fork.owner, fork.parent, fork.authority) == (source, None, None, "full")
    assert (fork.title, fork.memory) == ("Fork: Importer", "recap")
    assert "cannot fork" in fork.explanation
    assert [item.text for item in await world.items(fork.id)] == [fork.explanation]

    unbound = world.call("thread.fork", thread=source, side_chat=True)
    assert (await refusal(unbound)).code == "authority_unsupported"

    client = await world.client("editor", grants=["create_threads"])
    ungranted = await world.client("other")
    for each in (client, ungranted):
        await world.join(source, each)
    assert (await client.call("thread.fork", thread=source)).authority == "ask"
    assert (await refusal(ungranted.call("thread.fork", thread=source))).code == "denied"

    async def fail(request):
        raise TreadleError(Code.AGENT_FAILED, "No room.")

    with monkeypatch.context() as patch:
        patch.setattr("treadle_engine.work.known_agent.KnownAgent.can", lambda *_: True)
        patch.setattr(world.engine.work.hosts.local, "fork_session", fail)
        failed = await world.call("thread.fork", thread=source)
    assert (failed.memory, "fork failed: No room." in failed.explanation) == ("recap", True)

    await world.do(source, "banana")
    assert (await world.call("thread.delete", thread=source)).threads == [source]
    again = await world.call("thread.fork", thread=fork.id)
    await world.do(again.id, "cherry")
    told = str(world.prompts()[-1])
    assert ("apricot" in told, "banana" in told) == (True, False)


async def test_a_side_chat_stays_read_only_and_goes_with_its_source(world):
    world.fake_profile(name="gemini-cli")
    source = await world.thread(authority="full")
    chat = await world.call("thread.fork", thread=source, side_chat=True)
    assert (chat.owner, chat.side_chat, chat.authority) == (source, True, "read-only")
    raised = world.call("thread.update", thread=chat.id, authority="edit")
    assert (await refusal(raised)).code == "conflict"
    moved = world.call("thread.fork", thread=source, side_chat=True, worktree=True)
    assert (await refusal(moved)).code == "invalid"
    assert (await world.call("thread.delete", thread=source)).threads == [source, chat.id]


def test_a_token_is_hidden_wherever_it_is_split_and_holds_back_no_ordinary_text():
    def shown(*pieces):
        streams = StreamRedactor(Redactor("route-key-1234", ["token-5678-abcd"]))
        events = [TextAdded(item="1", channel="message", text=piece) for piece in pieces]
        return "".join(each.text for event in events for each in streams.filter(event))

    text = "a token-5678-abcd b route-key-1234 c"
    for cut in range(1, len(text)):
        told = shown(text[:cut], text[cut:])
        assert re.fullmatch(r"a (t|to|tok|toke|token|token-5?)?# b # c", told.replace(MARK, "#"))
    assert (shown("I went to"), shown("I went to", "o fast")) == ("I went to", "I went too fast")


async def test_another_agent_goes_on_in_the_same_workspace_from_the_edited_recap(world, repository):
    source = await world.thread("shell", authority="full", worktree=True)
    await world.do(source, "echo apricot")
    await world.add_fake()
    before = await world.call("thread.show", thread=source)
    assert (await world.call("thread.fork", thread=source)).memory == "nothing"
    unknown = world.call("thread.continue_with", thread=source, agent="nobody")
    assert (await refusal(unknown)).code == "not_found"

    new = await world.call("thread.continue_with", thread=source, agent="fake", recap="Só banana")
    assert (new.environment, new.source, new.owner) == (before.environment, source, None)
    # The recap outlasts a change of mind about the agent.
    for agent in ("shell", "fake"):
        await world.call("thread.update", thread=new.id, agent=agent)
    await world.do(new.id, "first")
    await world.do(new.id, "second")
    first, second = map(str, world.prompts())
    assert ("Só banana" in first, "apricot" in first, "banana" in second) == (True, False, False)
