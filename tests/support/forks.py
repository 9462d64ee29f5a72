"""Starts processes by forking one that has loaded the engine, which is slow to import."""

import multiprocessing
import os

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.support.preloaded"])


def fork(environment, function, *arguments):
    """A started process. The function must be at the top level of a module."""
    process = _FORKS.Process(target=_run, args=(dict(environment), function, arguments))
    process.start()
    return process


def _run(environment, function, arguments):
    os.environ.clear()
    os.environ.update(environment)
    function(*arguments)
