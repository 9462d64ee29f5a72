"""The licence notices of the frozen build."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from treadle.installation import NOTICES
from treadle_engine.contracts.errors import Code, TreadleError


async def show_licences() -> None:
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(str(NOTICES))):
        message = f"This desktop has no program that opens text. The licences are in {NOTICES}"
        raise TreadleError(Code.UNSUPPORTED, message)
