"""The part of the host contract for review."""

from typing import Protocol


class HostReview(Protocol): ...
