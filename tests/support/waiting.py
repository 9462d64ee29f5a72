"""Wait for something to become true. The timeout only keeps a failing test from hanging."""

import asyncio
import inspect
import time

TIMEOUT = 60
SHORTEST_PAUSE, LONGEST_PAUSE = 0.01, 0.25


def wait_until(predicate, *, timeout=TIMEOUT, describe=None, sleep=time.sleep):
    """Return the first true value of `predicate()`.

    `describe` is text, or a function whose result says how things stand, for the failure.
    This blocks the thread, so a test of widgets needs the fixture `until` instead.
    """
    __tracebackhide__ = True
    began = time.monotonic()
    while not (value := predicate()):
        if time.monotonic() > began + timeout:
            raise _never_true(predicate, value, timeout, describe)
        sleep(_pause(began))
    return value


async def eventually(predicate, *, timeout=TIMEOUT, describe=None):
    """`wait_until` for async tests. The predicate may return an awaitable."""
    __tracebackhide__ = True
    began = time.monotonic()
    while True:
        value = predicate()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        if time.monotonic() > began + timeout:
            raise _never_true(predicate, value, timeout, describe)
        await asyncio.sleep(_pause(began))


def _pause(began):
    """It grows with the wait, since asking takes processor time from what is waited for."""
    return min(max(SHORTEST_PAUSE, (time.monotonic() - began) / 5), LONGEST_PAUSE)


def _never_true(predicate, value, timeout, describe):
    try:
        source = inspect.getsource(predicate).strip()
    except (OSError, TypeError):
        source = repr(predicate)
    lines = [f"Still {value!r} after {timeout} s: {source}"]
    if describe is not None:
        lines.append(str(describe() if callable(describe) else describe))
    return AssertionError("\n".join(lines))
