from tests.support.world import refusal


async def test_an_owner_may_lower_the_authority_and_not_raise_it(world):
    thread, editor = await world.thread("codex"), await world.client("editor")
    await world.join(thread, editor, "owner")
    await editor.call("thread.update", thread=thread, authority="read-only")
    assert (
        await refusal(editor.call("thread.update", thread=thread, authority="ask"))
    ).code == "denied"
