"""A store names its folders, so a release's is always written and read at one made-up path."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support.real_agents import prepare_home
from tests.support.world import World

PLACE = Path("/srv")
RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/store.tar.xz"))


def run_in_place(folder, module, *arguments):
    """Run a module's program with `folder` mounted at that path. Returns what it printed."""
    mount = f'mount --bind "$0" {PLACE} && exec "$@"'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, folder]
    command += [sys.executable, "-m", module, *map(str, arguments)]
    top = Path(__file__).parents[2]
    return subprocess.run(command, cwd=top, stdout=subprocess.PIPE, check=True, text=True).stdout


def world_in_place():
    (PLACE / "home").mkdir()
    os.environ.update(prepare_home(PLACE / "home", os.environ["PATH"]))
    return World(PLACE / "kept/data", PLACE / "scratch")
