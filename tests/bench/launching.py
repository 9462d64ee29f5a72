"""Starts real processes as an install would, for the benchmarks that time them."""

import compileall
import json
import subprocess
import sys
import time
from pathlib import Path

import treadle
import treadle_engine
import treadle_resources
from treadle_engine.client.data_folder import default_home


def compile_treadle():
    """An installer compiles bytecode, so a first start after an edit must not pay for that."""
    for package in (treadle, treadle_engine, treadle_resources):
        assert compileall.compile_dir(Path(package.__file__).parent, quiet=1)


def usual_data_folder(monkeypatch):
    """Where a user has it, under the test's own `HOME`. Finding that is part of each start."""
    monkeypatch.delenv("TREADLE_HOME")
    return default_home()


class Launched:
    """A script beside this file, on a `Desktop`. It reports in lines of JSON on stdout."""

    def __init__(self, desktop, script, *arguments):
        self._spawned_at = time.monotonic()
        path = Path(__file__).with_name(script)
        self.process = desktop.spawn(sys.executable, "-P", path, *arguments, stdout=subprocess.PIPE)

    def report(self):
        line = self.process.stdout.readline()
        assert line, "The process ended without its report"
        return json.loads(line)

    def milliseconds_to(self, moment):
        """From the spawn to a `time.monotonic()` of the process, which is the same clock."""
        return (moment - self._spawned_at) * 1000

    def quit(self):
        self.process.terminate()
        return self.process.wait()
