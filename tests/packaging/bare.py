"""This machine as one that has no Python, no checkout and no virtual environment."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

from tests.support.waiting import TIMEOUT

ROOT = Path(__file__).resolve().parents[2]
_SYSTEM_PYTHONS = ["bin/python*", "lib/python*", "lib/libpython*", "lib/*/libpython*"]


def _hiding():
    prefixes = [Path("/usr"), Path("/usr/local")]
    paths = [path for prefix in prefixes for each in _SYSTEM_PYTHONS for path in prefix.glob(each)]
    if Path(sys.base_prefix) not in prefixes:
        paths.append(Path(sys.base_prefix))
    # Files first, as they may lie in a folder that is hidden too.
    for path in sorted(
        {path.resolve() for path in [*paths, ROOT] if path.exists()}, key=Path.is_dir
    ):
        source = ["--types", "tmpfs", "none"] if path.is_dir() else ["--bind", "/dev/null"]
        yield shlex.join(["mount", "--no-mtab", *source, str(path)])


WITHOUT_PYTHON = ["unshare", "--mount", "sh", "-ec", "; ".join([*_hiding(), 'exec "$@"']), "sh"]


class FrozenTreadle:
    def __init__(self, program, folder, env):
        self.program, self.folder, self.env = str(program), folder, env

    def __call__(self, *words, check=True):
        result = subprocess.run(
            [*WITHOUT_PYTHON, self.program, "--json", *map(str, words)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            cwd=self.folder,
            env=self.env,
            timeout=2 * TIMEOUT,
        )
        assert result.returncode == 0 or not check, result
        return json.loads(result.stdout)

    def call(self, operation, **request):
        return self("call", operation, json.dumps(request))

    def do(self, command, *options):
        return self("do", command, "--agent", "shell", "--authority", "full", *options)
