"""Threads that were begun outside Treadle, as their agent's own protocol shows them."""

from typing import Protocol


class HostForeign(Protocol):
    pass
