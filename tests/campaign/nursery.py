"""The process that engines are forked from.

The first engine runs in the nursery itself, and must be stopped, not killed. So each later one
starts with its modules loaded and its statements compiled, and spends its short life on work.
"""

import gc
import logging
import os
import sys
from contextlib import suppress

from treadle_engine.contracts.errors import TreadleError
from treadle_engine.embedded import serve


def raise_engines(home, log, orders, news, sabotage):
    """Each order names a moment, and is answered with a pid, and later with an exit code.

    The engine tells `news` None once it serves, or else why it would not.
    """
    # A second log, since the data folder may take none.
    with log.open("a") as file:
        os.dup2(file.fileno(), sys.stderr.fileno())
    if sabotage:
        sabotage()
    moment = orders.recv()
    orders.send(os.getpid())
    _live(home, moment, news)
    orders.send(0)
    gc.collect()
    # A collection in a fork would touch, and so copy, all of this.
    gc.freeze()
    with suppress(EOFError):
        while moment := orders.recv():
            if (pid := os.fork()) == 0:
                try:
                    _live(home, moment, news)
                finally:
                    os._exit(0)
            orders.send(pid)
            orders.send(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def _live(home, moment, news):
    """As `treadle serve`."""
    form = f"%(levelname)s in the engine started {moment}, %(name)s: %(message)s"
    logging.basicConfig(format=form, force=True)
    try:
        serve(home, on_ready=lambda _: news.send(None))
    except TreadleError as error:
        news.send((error.code, error.message))
    except Exception as error:
        logging.getLogger(__name__).exception("The engine crashed")
        news.send(("crash", repr(error)))
