"""The part of the host contract for checks."""

from typing import Protocol


class HostChecks(Protocol): ...
