"""What a start must not load."""

import ast
import json
import os
import subprocess
import sys
from pathlib import Path

from treadle.ui import on_demand

LIBRARIES = {"acp", "aiohttp", "filelock", "keyring", "mcp", "PIL", "pyte", "rich", "tomlkit"}
PARTS = {
    "pygments.lexers",
    "sqlalchemy.orm",
    "treadle.ui.evidence.pane",
    "treadle.ui.settings.sheet",
    "treadle.ui.terminal.view",
    "treadle_engine.host.foreign.service",
    "treadle_engine.relay.operations.sending",
    "treadle_engine.work.operations.nodes",
}


def printed_by(*arguments, **variables):
    command, env = [sys.executable, "-P", *arguments], os.environ | variables
    return subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, timeout=120).stdout


def test_the_first_paint_needs_nothing_slow():
    code = """
import json, sys, treadle.ui.application, PySide6.QtCore
print(json.dumps([*sys.modules, *vars(PySide6.QtCore)]))
"""
    loaded = set(json.loads(printed_by("-c", code)))
    assert "treadle.ui.frame" in loaded and "QTimer" in loaded
    assert loaded & {"Qt", "asyncio", "pydantic", "sqlalchemy", "treadle.ui.theme"} == set()


async def test_a_usable_window_loads_nothing_that_it_can_do_without(world):
    await world.ended(await world.send(await world.thread("shell", authority="full"), "echo hello"))
    await world.stop()
    script = Path(__file__).with_name("loaded_when_usable.py")
    loaded = set(json.loads(printed_by(script, TREADLE_HOME=str(world.home))))
    assert "treadle.ui.narrative.view" in loaded
    assert loaded & (LIBRARIES | PARTS) == set()


def test_each_part_on_demand_is_the_one_that_mypy_is_told_of():
    told = {
        alias.name: node.module.removeprefix("treadle.ui.")
        for node in ast.walk(ast.parse(Path(on_demand.__file__).read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("treadle.ui.")
        for alias in node.names
    }
    assert told == on_demand.MODULES
