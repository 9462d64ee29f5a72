"""A measured figure beside its baseline and its target."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Figure:
    name: str
    unit: str
    value: float
    # In the same unit, and from the same run.
    baseline: float | None
    baseline_name: str
    # The bound on `value`, in the same unit, and how it follows from the baseline.
    target: float
    rule: str
    better: Literal["lower", "higher"] = "lower"

    @property
    def met(self):
        return self.value <= self.target if self.better == "lower" else self.value >= self.target

    @property
    def ratio(self):
        return self.value / self.baseline if self.baseline else None
