"""Installing this version on a machine that has none, with its own pip."""

import sys
from pathlib import Path

from tests.support.ssh import append
from tests.support.world import refusal

WHEELS = Path(__file__).resolve().parents[2] / ".cache/wheels"


async def test_it_is_installed_whole_or_not_at_all_and_runs_without_qt(world, machine):
    installs = machine.here(machine.home / ".local/lib/treadle")
    pip_config = machine.here(machine.home / ".config/pip/pip.conf")
    programs = machine.here(machine.disk / "bin")
    programs.mkdir()
    machine.export(PATH=machine.disk / "bin")

    async def why_not():
        error = await refusal(machine.enrol(world, install=True))
        assert error.code == "install_failed"
        return error.message

    assert (await refusal(machine.enrol(world))).code == "treadle_missing"
    assert "no Python 3.11" in await why_not()
    # Not the python of the tests' own environment, which has all the packages.
    python = Path(sys.executable).resolve()
    (programs / "python3").symlink_to(python)
    assert "no git" in await why_not()

    machine.export(PATH=f"{machine.disk}/bin:{machine.system_path}")
    append(pip_config, "[global]\nno-index = true\n")
    assert "no package index" in await why_not()
    assert [path.name for path in installs.rglob("*") if path.name != ".lock"] == ["builds"]

    append(pip_config, f"find-links = {WHEELS}\n")
    host = await machine.enrol(world, install=True)
    assert (host.state, host.installing) == ("online", False)
    thread = await machine.thread(world, "shell", authority="full")
    assert (await world.do(thread, "touch made")).status == "succeeded"
    assert machine.here(machine.workspace / "made").exists()

    (daemon,) = machine.daemons()
    its_python = daemon.info["cmdline"][0]
    assert Path(its_python).is_relative_to(machine.home)
    found = "import importlib.util as u; print(u.find_spec('PySide6'), u.find_spec('qasync'))"
    assert machine.run(its_python, "-c", found) == "None None\n"
    assert not [each.path for each in daemon.memory_maps() if "Qt" in each.path]
    treadle = machine.home / ".local/lib/treadle" / host.version / "bin/treadle"
    assert str(daemon.info["cmdline"][-1]) in machine.run(treadle, "daemon", "status", "--json")

    await machine.go_offline(world)
    (installs / host.version).unlink()
    machine.restore()
    problem = (await world.call("host.connect", host="box")).problem
    assert (problem.code, problem.fix.label) == ("treadle_missing", "Install")
    assert (await world.apply(problem.fix)).state == "online"
