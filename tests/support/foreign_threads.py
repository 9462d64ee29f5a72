"""Threads that real agents begin outside Treadle, as their own clients do.

    session = await codex_thread(codex, folder, "Why is it slow? " + script({"text": "The cache."}))
    async with open_in_codex(codex, session):
        ...

`codex` and `agent` are those of `real_agents`, in the HOME that Treadle has too.
"""

import asyncio
import itertools
import json
import os
import signal
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import asynccontextmanager, suppress

_PATIENCE = 90


async def codex_thread(codex, folder, *prompts, session=None):
    """Have `codex exec` take each prompt as a turn of one thread, and return that thread's id."""
    for prompt in prompts:
        words = ["exec", "--json", "--skip-git-repo-check"]
        words += ["resume", session, prompt] if session else [prompt]
        async with _running([codex.command[0], *words], codex.env, folder, DEVNULL) as process:
            output = await asyncio.wait_for(process.stdout.read(), _PATIENCE)
            assert await process.wait() == 0, output
        session = json.loads(output.splitlines()[0])["thread_id"]
    return session


@asynccontextmanager
async def open_in_codex(codex, session):
    """Another Codex has the thread open, and so holds its lock."""
    async with other_client(codex, codex.home) as call:
        await call("thread/resume", threadId=session, excludeTurns=True)
        yield call


async def acp_session(agent, folder, *prompts):
    """The same as `codex_thread`, by an ACP client that allows whatever is asked."""
    async with other_client(agent, folder) as call:
        session = (await call("session/new", cwd=str(folder), mcpServers=[]))["sessionId"]
        for prompt in prompts:
            blocks = [{"type": "text", "text": prompt}] if isinstance(prompt, str) else prompt
            await call("session/prompt", sessionId=session, prompt=blocks)
    return session


@asynccontextmanager
async def other_client(agent, folder):
    """Gives `call(method, **params)`, to an agent that Treadle knows nothing of.

    With `until`, a call returns at that notification and not at its reply.
    """
    ids = itertools.count(1)
    async with _running(agent.command, agent.env, folder, PIPE) as process:

        def write(**message):
            process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

        async def call(method, until=None, **params):
            request = f"other-{next(ids)}"
            write(id=request, method=method, params=params)
            while True:
                message = json.loads(await asyncio.wait_for(process.stdout.readline(), _PATIENCE))
                if message.get("method") == "session/request_permission":
                    options = {each["kind"]: each for each in message["params"]["options"]}
                    outcome = {"outcome": "selected", "optionId": options["allow_once"]["optionId"]}
                    write(id=message["id"], result={"outcome": outcome})
                elif message.get("id") == request:
                    assert "result" in message, message
                    if until is None:
                        return message["result"]
                elif until and message.get("method") == until:
                    return message["params"]

        client = {"name": "other", "version": "1"}
        if agent.protocol == "codex":
            await call("initialize", clientInfo=client, capabilities={"experimentalApi": True})
            write(method="initialized")
        else:
            await call("initialize", protocolVersion=1, clientInfo=client, clientCapabilities={})
        yield call
        process.stdin.close()
        await asyncio.wait_for(process.stdout.read(), _PATIENCE)


@asynccontextmanager
async def _running(command, env, folder, stdin):
    process = await asyncio.create_subprocess_exec(
        *command,
        env=env,
        cwd=folder,
        stdin=stdin,
        stdout=PIPE,
        stderr=DEVNULL,
        limit=2**24,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
