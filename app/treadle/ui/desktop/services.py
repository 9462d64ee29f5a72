"""What this desktop lacks, in sentences that say what Treadle does instead."""

import sys

from PySide6.QtWidgets import QSystemTrayIcon

from treadle.ui.desktop.notification_service import NotificationService

NO_TRAY = "This desktop has no tray, so closing the window quits Treadle."
NO_NOTIFICATIONS = (
    "This desktop has no notification service, so look to the sidebar for what has finished "
    "or needs you."
)


async def missing_services() -> list[str]:
    has_tray = QSystemTrayIcon.isSystemTrayAvailable()
    # Elsewhere, notifications go through the tray icon.
    notifies = await _has_notification_service() if sys.platform == "linux" else has_tray
    return ([] if has_tray else [NO_TRAY]) + ([] if notifies else [NO_NOTIFICATIONS])


async def _has_notification_service() -> bool:
    service = NotificationService()
    try:
        return await service.is_there()
    finally:
        await service.close()
