"""First launch: a folder to choose, and the agents that were found."""

from collections.abc import Callable

from treadle.ui.kit.controls import Button
from treadle.ui.kit.placard import Placard
from treadle.ui.link import EngineLink


class Welcome(Placard):
    def __init__(self, link: EngineLink, choose_folder: Callable[[], object]) -> None:
        super().__init__(
            "Which folder do you want to work in?",
            "Choose one, or drop it here.",
            Button("Choose a folder…", choose_folder, "primary"),
        )
