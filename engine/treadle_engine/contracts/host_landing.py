"""The part of the host contract for landing."""

from typing import Protocol


class HostLanding(Protocol): ...
