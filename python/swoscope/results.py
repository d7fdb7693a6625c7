"""What the program's JSON becomes."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Figure:
    """A number that says how far to trust it. `low` or `high` is None where it is unknown.

    It has no `<` or `>`, since a range can lie on both sides of a limit.
    """

    value: float | None
    low: float | None
    high: float | None
    quality: str
    reason: str | None = None

    @property
    def available(self) -> bool:
        return self.value is not None

    def __contains__(self, number: float) -> bool:
        return (self.available and (self.low is None or self.low <= number)
                and (self.high is None or number <= self.high))

    def below(self, limit: float) -> bool:
        """Whether the whole range is."""
        return self.high is not None and self.high < limit

    def above(self, limit: float) -> bool:
        """Whether the whole range is."""
        return self.low is not None and self.low > limit

    def __float__(self) -> float:
        if self.value is None:
            raise ValueError(f"the figure is unavailable: {self.reason}")
        return float(self.value)


class Result(dict[str, Any]):
    """A JSON object. Its members are also attributes: `result.ipc` is `result["ipc"]`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"there is no field {name!r}; it has {', '.join(self)}")
        return self[name]

    def row(self, table: str, name: str) -> Result:
        """The row of that name, such as `row("exceptions", "SysTick")`."""
        rows: dict[str, Result] = {row["name"]: row for row in reversed(self[table])}
        if name not in rows:
            raise KeyError(f"{table} has no row {name!r}; it has {', '.join(reversed(rows))}")
        return rows[name]


def convert(members: dict[str, Any]) -> Figure | Result:
    if {"value", "low", "high", "quality"} <= members.keys():
        return Figure(members["value"], members["low"], members["high"], members["quality"],
                      members.get("reason"))
    return Result(members)


def parse(text: bytes) -> Result:
    result: Result = json.loads(text, object_hook=convert)
    return result
