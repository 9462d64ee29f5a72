"""Real npm, against a tiny registry on loopback."""

import asyncio
import io
import json
import os
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest

from tests.host.agents.driver import driving, is_running, pid_in
from tests.support.real_agents import AGENT_PROGRAMS, prepare_home
from tests.support.world import refusal
from treadle_engine.contracts import limits
from treadle_engine.contracts.agents import AgentLaunch
from treadle_engine.host.agents.catalogue import catalogue
from treadle_engine.host.installs import service

QWEN = next(profile for profile in catalogue() if profile.name == "qwen")
LAUNCH = AgentLaunch(protocol="acp", command=QWEN.command, profile="qwen")


class Registry(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}

    def publish(self, **fields):
        name, version = QWEN.package.name, QWEN.package.version
        manifest = {"name": name, "version": version, "bin": {"qwen": "cli.js"}} | fields
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            for file, text in {
                "package.json": json.dumps(manifest),
                "cli.js": "#!/bin/sh\n",
            }.items():
                member = tarfile.TarInfo(f"package/{file}")
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text.encode()))
        tarball = f"/{len(self.files)}.tgz"
        versions = {version: manifest | {"dist": {"tarball": self.url + tarball}}}
        self.files[tarball] = packed.getvalue()
        self.files[f"/{name}"] = json.dumps({"name": name, "versions": versions}).encode()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        content = self.server.files.get(unquote(self.path))
        self.send_response(200 if content else 404)
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(content or b"{}")


@pytest.fixture
def registry(home, monkeypatch):
    with Registry() as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        monkeypatch.setenv("npm_config_registry", server.url)
        yield server
        server.shutdown()


@pytest.fixture
def npm(home, monkeypatch):
    """Puts the pinned agents' Node, and the npm that came with it, on PATH."""
    node, programs = (AGENT_PROGRAMS / "node").resolve(), home / "bin"
    beside = [node.parents[1] / "lib/node_modules/npm/bin/npm-cli.js", node.with_name("npm")]
    programs.mkdir()
    (programs / "node").symlink_to(node)
    (programs / "npm").symlink_to(next(path for path in beside if path.exists()))
    monkeypatch.setenv("PATH", prepare_home(home, f"{programs}:{os.environ['PATH']}")["PATH"])


@pytest.fixture
async def host(registry, npm, tmp_path):
    async with driving(tmp_path / "stäte folder", tmp_path) as driver:
        yield driver.host
    assert not list(tmp_path.glob("*/processes/*"))


def packages(tmp_path):
    return list(tmp_path.glob("*/agents/packages/*"))


async def test_an_installed_agent_is_found_and_outlives_a_failed_reinstall(
    host, registry, tmp_path
):
    assert await host.find_program(LAUNCH) is None
    registry.publish()
    await host.install("qwen")
    program = await host.find_program(LAUNCH)
    assert program.path == str(tmp_path / "stäte folder/agents/bin/qwen")
    assert os.access(program.path, os.X_OK)

    registry.publish(engines={"node": ">=99.0.0"})
    refused = await refusal(host.install("qwen"))
    assert refused.code == "install_failed"
    assert "It needs Node.js 99 or newer, and yours is " in refused.message
    ended = await host.installation("qwen")
    assert not ended.running and "EBADENGINE" in ended.log
    assert await host.find_program(LAUNCH) == program

    [installed] = packages(tmp_path)
    installed.with_name("left-by-a-crash").mkdir()
    async with driving(tmp_path / "stäte folder", tmp_path) as restarted:
        assert await restarted.host.find_program(LAUNCH) == program
    assert packages(tmp_path) == [installed]


async def test_progress_shows_and_cancel_leaves_nothing(host, registry, tmp_path):
    hang = f"sleep 300 & echo $! > {tmp_path}/pid; wait"
    registry.publish(scripts={"postinstall": hang}, hasInstallScript=True)
    install = asyncio.create_task(host.install("qwen"))
    pid = await pid_in(tmp_path / "pid")

    progress = await host.installation("qwen")
    assert progress.running and QWEN.package.version in progress.step
    assert 0 < progress.bytes_written < progress.expected_bytes
    assert "200" in progress.log
    assert await host.find_program(LAUNCH) is None

    install.cancel()
    await asyncio.wait([install])
    assert install.cancelled() and not is_running(pid)
    assert packages(tmp_path) == []
    assert not (await host.installation("qwen")).running


async def test_an_unreachable_registry_is_named(host, registry, tmp_path):
    registry.shutdown()
    registry.server_close()
    assert "could not be reached" in (await refusal(host.install("qwen"))).message
    assert packages(tmp_path) == []


async def test_an_install_has_a_time_limit(host, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "INSTALL_SECONDS", 0)
    assert "It took over" in (await refusal(host.install("qwen"))).message
    assert packages(tmp_path) == []


async def test_a_missing_npm_is_named(home, tmp_path, monkeypatch):
    # A login shell would add the machine's own folders.
    monkeypatch.setenv("SHELL", "/bin/false")
    monkeypatch.setenv("PATH", str(tmp_path))
    async with driving(tmp_path / "state", tmp_path) as driver:
        assert "It needs npm" in (await refusal(driver.host.install("qwen"))).message


async def test_a_python_that_is_too_old_is_named(host, monkeypatch):
    vibe = next(profile for profile in catalogue() if profile.name == "vibe")
    package = vibe.package.model_copy(update={"oldest_python": (9, 0)})
    monkeypatch.setattr(
        service, "catalogue", lambda: [vibe.model_copy(update={"package": package})]
    )
    assert "It needs Python 9.0 or newer" in (await refusal(host.install("vibe"))).message
