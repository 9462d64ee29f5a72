"""Installing an agent, signing in and routes."""

import json
import os
import shlex
import signal

import pytest

from tests.cli.driver import Treadle
from tests.support import fake_agent
from tests.support.real_agents import prepare_home

CTRL_C, LEAVE = "\x03", "\x1d"
KEY = "made-up-key-0123456789"

# The host's tests use the real npm. This one can be held half-way, or made to fail.
NPM = """#!/bin/sh
echo "fetching the package"
[ -e ~/offline ] && echo "npm error code ENOTFOUND" && exit 1
until [ -e ~/downloaded ]; do sleep 0.02; done
mkdir -p node_modules/.bin && cp ~/agent node_modules/.bin/qwen
"""
AGENT = f"""#!/bin/sh
[ "$1" = --acp ] && FAKE_SIGNED_OUT=~/signed-out exec {shlex.join(fake_agent.COMMAND)}
stty -echo; printf 'Code: '; read code
[ "$code" = right ] && rm ~/signed-out
"""


@pytest.fixture(scope="module")
def treadle(tmp_path_factory):
    home = tmp_path_factory.mktemp("setting-up")
    (home / "bin").mkdir()
    for name, text in (("bin/npm", NPM), ("agent", AGENT), ("signed-out", "")):
        (home / name).write_text(text)
        (home / name).chmod(0o755)
    treadle = Treadle(home)
    treadle.env |= prepare_home(home, f"{home / 'bin'}:{os.environ['PATH']}")
    with (home / ".profile").open("a") as profile:
        profile.write(f"export GATEWAY_KEY={KEY}\n")
    yield treadle
    treadle.run("shutdown")


def test_an_agent_is_installed_and_signed_in(treadle):
    home = treadle.data.parent
    with treadle.on_terminal("agent", "install", "qwen") as install:
        install.expect("Downloading")
        install.type(CTRL_C)
        assert install.finish() == 130
    assert "was cancelled" in install.output
    assert treadle.call("agent.installation", agent="qwen")["running"] is False

    (home / "offline").touch()
    failed = treadle.run("agent", "install", "qwen", "--json", code=1)
    assert json.loads(failed.stdout)["error"]["code"] == "install_failed"
    assert "fetching the package" in failed.stderr

    (home / "offline").unlink()
    (home / "downloaded").touch()
    assert "treadle agent sign-in qwen" in treadle.text("agent", "install", "qwen")

    for keys, code in ((LEAVE, 130), ("wrong\r", 1), ("right\r", 0)):
        with treadle.on_terminal("agent", "sign-in", "qwen") as sign_in:
            sign_in.expect("Code: ")
            assert not sign_in.echoes
            sign_in.process.send_signal(signal.SIGWINCH)
            sign_in.type(keys)
            assert sign_in.finish() == code
            assert sign_in.echoes
        assert treadle.call("terminal.list")["items"] == []
    assert "Ready" in sign_in.output


def test_a_route_is_added_checked_used_and_removed(treadle, model_server, tmp_path):
    add = ("route", "add", "gateway", f"{model_server.url}/v1", "--api", "openai-chat")
    treadle.run(*add, "--key-variable", "GATEWAY_KEY", "--model", "small")
    assert "$GATEWAY_KEY" in treadle.text("route", "list")
    assert treadle.json("route", "check", "gateway")["models"]
    assert treadle.json(*add, "--replace")["key_variable"] == "GATEWAY_KEY"
    assert treadle.json(*add, "--replace", "--no-key")["key_source"] == "none"

    treadle.call("agent.add", name="plain", protocol="acp", command=fake_agent.COMMAND)
    blocked = treadle.error("do", "ls", "--agent=plain", "--route=gateway", cwd=tmp_path, code=3)
    fix = blocked["blockers"][0]["other_fixes"][0]["command"]
    assert treadle.json(*shlex.split(fix)[1:], "--agent=plain", cwd=tmp_path)["route"] is None
    treadle.run("route", "remove", "gateway")
    assert treadle.call("route.list")["items"] == []


def test_a_key_is_never_shown_and_without_a_keyring_never_kept(treadle):
    add = ("route", "add", "keyed", "http://127.0.0.1:9", "--api", "anthropic")
    with treadle.on_terminal(*add) as prompt:
        prompt.expect("Key for keyed")
        prompt.type(f"{KEY}\n")
        assert prompt.finish() == 4
    assert "No keyring" in prompt.output
    assert KEY not in prompt.output

    assert treadle.json(*add)["key_source"] == "none"
    key = ("route", "key", "keyed")
    assert treadle.error(*key, input=f"{KEY}\r\n", code=4)["code"] == "keyring_unavailable"
    assert "one line" in treadle.error(*key, input=f"{KEY}\nmore\n", code=2)["message"]
    treadle.call("route.remove", route="keyed")
