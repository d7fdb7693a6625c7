"""What the program's JSON becomes."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Figure:
    """A number that says how far to trust it. `low` or `high` is None where it is unknown.

    It has no `<` or `>`, since a range can lie on both sides of a limit. `==`, `!=` and `bool`
    raise ValueError unless the range settles the answer.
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

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Figure):
            return vars(self) == vars(other)
        if not isinstance(other, (int, float)):
            return NotImplemented
        if self.low == other == self.high:
            return True
        if self.below(other) or self.above(other):
            return False
        raise ValueError(f"{self} may or may not be {other}; use `in`, below() or above()")

    def __bool__(self) -> bool:
        return self != 0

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

    def __getattribute__(self, name: str) -> Any:
        """A member wins over a method, as `values` of the tasks view must."""
        return self[name] if name in self else super().__getattribute__(name)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"there is no field {name!r}; it has {', '.join(self)}")

    def row(self, table: str, name: str) -> Result:
        """The row of that name, such as `row("exceptions", "SysTick")`."""
        rows: list[Result] = [row for row in self[table] if row["name"] == name]
        if len(rows) > 1:
            raise KeyError(f"{table} has {len(rows)} rows named {name!r}; choose from the list")
        if not rows:
            names = ", ".join(str(row["name"]) for row in self[table])
            raise KeyError(f"{table} has no row {name!r}; it has {names}")
        return rows[0]


def convert(members: dict[str, Any]) -> Figure | Result:
    if {"value", "low", "high", "quality"} <= members.keys():
        return Figure(members["value"], members["low"], members["high"], members["quality"],
                      members.get("reason"))
    return Result(members)


def parse(text: bytes) -> Result:
    result: Result = json.loads(text, object_hook=convert)
    return result
