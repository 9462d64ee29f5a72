import asyncio
import os
import shutil
import sys

import psutil
import pytest

from tests.host.workspaces.pids import is_running, pid_in
from tests.support.waiting import eventually
from treadle_engine.contracts import limits
from treadle_engine.host.login_environment import LoginEnvironment


@pytest.fixture
async def launch(tmp_path, monkeypatch):
    """Start as a desktop launcher would, but for the variables given."""
    launched = []

    def launch(**variables):
        desktop = {"PATH": "/usr/bin:/bin", "SHELL": "/bin/sh", "TERM": ""}
        with monkeypatch.context() as patch:
            for name, value in (desktop | variables).items():
                patch.setenv(name, value)
            launched.append(LoginEnvironment(tmp_path / "data"))
        launched[-1].start()
        return launched[-1]

    yield launch
    for environment in launched:
        await environment.close()


def write_program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def hang(home):
    (home / ".profile").write_text("trap '' TERM HUP; sleep 600 & echo $! >~/pid; wait\n")
    return home / "pid"


@pytest.mark.parametrize("login_file", ["", ". ~/.bashrc\n"])
async def test_a_version_manager_in_bashrc_is_found_from_the_desktop(launch, home, login_file):
    managed = home / ".nvm/versions/v22/bin"
    write_program(managed / "node", "#!/bin/sh\necho managed node\n")
    write_program(managed / "agent", "#!/usr/bin/env node\n")
    (home / ".bash_profile").write_text(f"export FROM_LOGIN=yes\n{login_file}")
    (home / ".bashrc").write_text(
        f'case $- in *i*) ;; *) return ;; esac\nexport PATH="{managed}:$PATH"\n'
    )

    env = await launch(SHELL="/bin/bash").complete()

    assert env["FROM_LOGIN"] == "yes"
    assert env["PATH"].startswith(f"{managed}:")
    agent = await asyncio.create_subprocess_exec(
        shutil.which("agent", path=env["PATH"]), env=env, stdout=asyncio.subprocess.PIPE
    )
    assert (await agent.communicate())[0] == b"managed node\n"


@pytest.mark.parametrize("shell", ["/bin/sh", "/bin/bash"])
@pytest.mark.parametrize(
    "nuisance",
    [
        "printf 'Welcome\\nFAKE=1\\0no newline'",
        "yes | head -c 6000000",
        "printf 'Update? [y/n] '; read answer; read answer </dev/tty",
        "no-such-program; false",
        "exec 2>&1; set -x",
        "case $- in *i*) exec /bin/sh ;; esac",
        "sleep 600 &",
    ],
)
async def test_a_profile_may_print_prompt_fail_or_hand_over(launch, home, shell, nuisance):
    (home / ".profile").write_text(f"export KEY='two\nlines=é'\n{nuisance}\n")
    (home / ".bashrc").write_text(f"{nuisance}\n")
    env = await launch(SHELL=shell).complete()
    assert env["KEY"] == "two\nlines=é"
    assert "FAKE" not in env


async def test_a_daemon_that_the_profile_starts_is_not_waited_for_or_ended(launch, home):
    (home / ".profile").write_text(
        "setsid sh -c 'echo $$ >~/pid; exec sleep 600' &\n"
        "until [ -s ~/pid ]; do sleep 0.01; done; export KEY=1\n"
    )
    env = await launch().complete()
    daemon = psutil.Process(await pid_in(home / "pid"))
    survived = is_running(daemon.pid)
    daemon.kill()
    assert (env["KEY"], survived) == ("1", True)


async def test_a_slow_profile_delays_only_those_who_need_all_of_it(launch, home):
    (home / ".profile").write_text("export PATH=/old/bin:$PATH\n")
    await launch().complete()
    (home / ".profile").write_text(
        "until [ -e ~/go ]; do sleep 0.01; done; export PATH=/new/bin:$PATH KEY=1\n"
    )

    environment = launch()
    complete = asyncio.create_task(environment.complete())
    assert (await environment.get())["PATH"].startswith("/old/bin:")
    assert not complete.done()

    (home / "go").touch()
    assert (await complete)["KEY"] == "1"
    assert (await environment.get())["PATH"].startswith("/new/bin:")


async def test_a_profile_that_hangs_is_killed_and_the_last_good_path_stays(
    launch, home, monkeypatch, caplog
):
    (home / ".profile").write_text("export PATH=/good/bin:$PATH\n")
    await launch().complete()
    pid_file = hang(home)
    monkeypatch.setattr(limits, "LOGIN_SHELL_SECONDS", 2)

    assert (await launch().complete())["PATH"].startswith("/good/bin:")
    sleeper = await pid_in(pid_file)
    await eventually(lambda: not is_running(sleeper))
    assert "took over 2 seconds" in caplog.text


async def test_closing_ends_the_shell_and_frees_those_who_wait(launch, home):
    pid_file = hang(home)
    environment = launch()
    waiting = asyncio.gather(environment.get(), environment.complete())
    sleeper = await pid_in(pid_file)
    await environment.close()
    assert [env["PATH"] for env in await waiting] == ["/usr/bin:/bin"] * 2
    await eventually(lambda: not is_running(sleeper))


async def test_a_hanging_profile_ends_with_an_engine_that_is_killed(home, tmp_path):
    pid_file = hang(home)
    script = (
        "import asyncio, pathlib\n"
        "from treadle_engine.host.login_environment import LoginEnvironment\n"
        "asyncio.run(LoginEnvironment(pathlib.Path('data')).complete())"
    )
    engine = await asyncio.create_subprocess_exec(sys.executable, "-c", script, cwd=tmp_path)
    try:
        sleeper = await pid_in(pid_file)
    finally:
        engine.kill()
        await engine.wait()
    await eventually(lambda: not is_running(sleeper))


@pytest.mark.parametrize("shell", ["/bin/false", "/no/such/shell"])
async def test_a_shell_that_fails_leaves_the_inherited_environment(launch, shell, caplog):
    env = await launch(SHELL=shell, KEY="inherited").get()
    assert (env["PATH"], env["KEY"]) == ("/usr/bin:/bin", "inherited")
    assert shell in caplog.text


async def test_no_secret_reaches_the_disk(launch, home, tmp_path):
    (home / ".profile").write_text("export PATH=/tools:$PATH API_KEY=made-up-secret\n")
    env = await launch(TOKEN="made-up-secret").complete()
    assert env["API_KEY"] == env["TOKEN"] == "made-up-secret"
    stored = "".join(path.read_text() for path in (tmp_path / "data").iterdir())
    assert "/tools" in stored
    assert "made-up-secret" not in stored


@pytest.mark.parametrize("damage", [b"", b"\0\xff", b"[1]", b'{"PATH": 3}'])
async def test_a_damaged_memory_is_replaced(launch, home, tmp_path, damage):
    (home / ".profile").write_text("export PATH=/tools:$PATH\n")
    await launch().complete()
    (stored,) = (tmp_path / "data").iterdir()
    stored.write_bytes(damage)
    assert (await launch().get())["PATH"].startswith("/tools:")


@pytest.mark.parametrize(
    ("launcher", "key", "path"),
    [
        ({"TERM": "xterm-256color"}, "inherited", "/venv/bin:/usr/bin:/bin:/tools"),
        ({"TERM": ""}, "profile", "/tools:/bin:/usr/bin:/venv/bin"),
        ({"TERM": "linux", "DISPLAY": ":99"}, "profile", "/tools:/bin:/usr/bin:/venv/bin"),
    ],
)
async def test_only_a_terminal_beats_the_profile(launch, home, launcher, key, path):
    (home / ".profile").write_text("export PATH=/tools:/bin:/usr/bin KEY=profile ADDED=yes\n")
    env = await launch(PATH="/venv/bin:/usr/bin:/bin", KEY="inherited", **launcher).complete()
    assert (env["KEY"], env["PATH"], env["ADDED"]) == (key, path, "yes")


async def test_bookkeeping_is_dropped_and_odd_bytes_are_kept(launch, home):
    (home / ".profile").write_bytes(b"cd /; export PS1='$ ' LATIN=caf\xe9\n")
    env = await launch(SHELL="/bin/bash", SHLVL="3").complete()
    assert env.keys().isdisjoint({"PS1", "PWD", "OLDPWD", "SHLVL", "_"})
    assert os.fsencode(env["LATIN"]) == b"caf\xe9"


async def test_reload_sees_an_edit_made_during_a_reading(launch, home):
    (home / "key").write_text("old")
    (home / ".profile").write_text(
        "export KEY=$(cat ~/key); echo $$ >~/pid; until [ -e ~/go ]; do sleep 0.01; done\n"
    )
    environment = launch()
    await pid_in(home / "pid")
    (home / "key").write_text("new")
    reloads = asyncio.gather(environment.reload(), environment.reload())
    (home / "go").touch()
    await reloads
    assert (await environment.get())["KEY"] == "new"
