"""Quitting right after a start cancels the window's first call on the session bus."""

import asyncio

from treadle.ui.desktop.notification_service import NotificationService


async def test_a_call_that_is_cancelled_at_any_step_ends_as_cancelled(desktop, monkeypatch):
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", desktop.env["DBUS_SESSION_BUS_ADDRESS"])
    for steps in list(range(1, 60)) * 5:
        service = NotificationService()
        asking = asyncio.create_task(service.is_there())
        for _ in range(steps):
            await asyncio.sleep(0)
        asking.cancel()
        await asyncio.wait([asking])
        assert asking.cancelled() or asking.result() is False
        await service.close()
