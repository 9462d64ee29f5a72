"""A field that narrows a popover's options."""

from PySide6.QtWidgets import QLineEdit

from treadle.ui.kit.layouts import row
from treadle.ui.kit.popover import Option, Popover


def add_filter(popover: Popover, name: str) -> QLineEdit:
    """Typing narrows the options, and Enter takes the first that is left."""

    def narrow(text: str) -> None:
        for option in popover.findChildren(Option):
            option.setVisible(text.strip().casefold() in option.accessibleName().casefold())

    def take_first() -> None:
        left = [option for option in popover.findChildren(Option) if option.isVisible()]
        if left and search.text().strip():
            left[0].click()

    search = QLineEdit(placeholderText="Filter")
    search.setAccessibleName(name)
    search.textChanged.connect(narrow)
    search.returnPressed.connect(take_first)
    popover.add(row(search))
    return search
