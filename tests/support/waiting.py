"""Wait for something to become true. The timeout only keeps a failing test from hanging."""

import asyncio
import inspect
import time

TIMEOUT = 60
INTERVAL = 0.02


def wait_until(predicate, *, timeout=TIMEOUT, describe=None):
    """Return the first true value of `predicate()`.

    `describe` is text, or a function whose result says how things stand, for the failure.
    This blocks the thread, so a test of widgets needs `qtbot.waitUntil` instead.
    """
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while not (value := predicate()):
        if time.monotonic() > deadline:
            raise _never_true(predicate, value, timeout, describe)
        time.sleep(INTERVAL)
    return value


async def eventually(predicate, *, timeout=TIMEOUT, describe=None):
    """`wait_until` for async tests. The predicate may return an awaitable."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while True:
        value = predicate()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        if time.monotonic() > deadline:
            raise _never_true(predicate, value, timeout, describe)
        await asyncio.sleep(INTERVAL)


def _never_true(predicate, value, timeout, describe):
    try:
        source = inspect.getsource(predicate).strip()
    except (OSError, TypeError):
        source = repr(predicate)
    lines = [f"Still {value!r} after {timeout} s: {source}"]
    if describe is not None:
        lines.append(str(describe() if callable(describe) else describe))
    return AssertionError("\n".join(lines))
