"""Clients and agents as they really come in: by the command line and over HTTP."""

import aiohttp

from tests.cli.driver import PROGRAM, Treadle
from tests.support.waiting import eventually
from treadle_engine.client.endpoint import AGENT_VARIABLE, TOKEN_VARIABLE


def test_the_command_line_acts_as_the_client_whose_secret_it_has(home, tmp_path):
    user, script = Treadle(home), Treadle(home)
    try:
        thread, hidden = user.new_thread(tmp_path), user.new_thread(tmp_path)
        added = user.text("client", "add", "script", "--grant", "send=user", "--ttl", "12h")
        script.env[TOKEN_VARIABLE] = added.partition(f"{TOKEN_VARIABLE}=")[2]
        assert "observer" in user.text(
            "thread", "add-member", thread, "script", "--role", "observer"
        )
        assert [each["id"] for each in script.json("thread", "list")["items"]] == [thread]
        assert script.error("thread", "members", hidden, code=4)["code"] == "not_found"
        assert script.error("client", "grant", "script", "carry", code=4)["code"] == "denied"
        assert script.error("shutdown", code=4)["code"] == "denied"
        user.run("thread", "add-member", thread, "script")
        assert "forty-two" in script.text("send", thread, "echo forty-two", "--wait")
        user.run("client", "grant", "script", "create-threads", "carry")
        user.run("client", "ungrant", "script", "carry")
        assert "create_threads, send=user" in user.text("client", "list")
        assert "script" not in user.text("thread", "remove-member", thread, "script")
        user.run("client", "revoke", "script")
        assert "was revoked" in script.run("thread", "list", code=4).stderr
        script.env[TOKEN_VARIABLE] = ""
        assert script.error("thread", "list", code=4)["code"] == "unauthenticated"
    finally:
        user.run("shutdown")


async def test_an_agents_token_is_refused_hidden_and_ends_with_its_process(world):
    url = await world.engine.open_api()
    thread = await world.thread("shell", authority="full")
    command = f"echo ${AGENT_VARIABLE}; TREADLE_HOME={world.home} {PROGRAM} client add mine"
    await world.do(thread, command)
    carriers = world.engine.work.carriers
    token = carriers.of_thread(thread).terms.env[AGENT_VARIABLE]
    told = (await world.call("thread.export", thread=thread)).text
    assert "An agent may not call client.add" in told and token not in told
    assert (await world.call("client.list")).items == []

    async def status():
        headers = {"Authorization": f"Bearer {token}"}
        async with aiohttp.request("POST", f"{url}/v1/engine.status", headers=headers) as response:
            return response.status

    assert await status() == 403
    await carriers.close_thread(thread)
    await eventually(lambda: world.engine.actor_of(token) is None)
    assert await status() == 401


async def test_revoking_a_client_closes_its_feed(world):
    url = await world.engine.open_api()
    editor = await world.client("editor")
    headers = {"Authorization": f"Bearer {editor.secret}"}
    async with (
        aiohttp.ClientSession(headers=headers) as http,
        http.ws_connect(f"{url}/v1/feed") as feed,
    ):
        await feed.receive_json(timeout=20)
        _hidden, shared = await world.thread("shell"), await world.thread("shell")
        await world.join(shared, editor, "observer")
        page = await feed.receive_json(timeout=20)
        assert {entry["id"] for entry in page["items"]} == {shared, editor.id}
        await world.call("client.revoke", client="editor")
        assert (await feed.receive_json(timeout=20))["error"]["code"] == "unauthenticated"
        assert (await feed.receive(timeout=20)).type is aiohttp.WSMsgType.CLOSE
