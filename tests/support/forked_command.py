"""Runs the program's entry point in a fork, with the outcome that `subprocess.run` would give."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.forks import fork


def run_forked(command, *, env, timeout, input="", cwd="."):
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("stdin", "stdout", "stderr")]
        for stream, text in zip(streams, (input, "", ""), strict=True):
            stream.write_text(text)
        process = fork(env, _main, list(map(os.fsdecode, command)), Path(cwd).absolute(), streams)
        try:
            process.join(timeout)
            if process.exitcode is None:
                raise subprocess.TimeoutExpired(command, timeout)
        finally:
            process.kill()
        output = [stream.read_text() for stream in streams[1:]]
        return subprocess.CompletedProcess(command, process.exitcode, *output)


def _main(command, folder, streams):
    sys.stdin, sys.stdout, sys.stderr = (
        _reopen(number, stream) for number, stream in enumerate(streams)
    )
    sys.argv = command
    os.chdir(folder)
    from treadle.__main__ import main

    sys.exit(main())


def _reopen(number, path):
    mode = "a" if number else "r"
    with path.open(mode) as file:
        os.dup2(file.fileno(), number)
    return os.fdopen(number, mode, errors="surrogateescape", closefd=False)
