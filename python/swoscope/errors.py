"""What can go wrong."""

from .results import Result


class Error(Exception):
    """The program refused or failed. `code` is stable, and `status` is its exit status."""

    def __init__(self, code: str, message: str, hint: str = "", status: int = 3) -> None:
        super().__init__(f"{message}; {hint}" if hint else message)
        self.code, self.hint, self.status = code, hint, status


class LogTimeout(AssertionError):
    """The firmware did not print the line."""


def describe_checks(result: Result) -> str:
    return "\n".join(f"{row['verdict']}: {row['rule']}: {row['reason'] or row['figure']}"
                     for row in result["checks"] if row["verdict"] != "pass")


class CheckFailed(AssertionError):
    """A rule is false, or the firmware crashed. `result` is the verdict on each rule."""

    def __init__(self, result: Result) -> None:
        super().__init__(describe_checks(result))
        self.result = result


class CheckInconclusive(Exception):
    """The recording proves a rule neither true nor false. It is no fault of the firmware's, so it
    is not an AssertionError."""

    def __init__(self, result: Result) -> None:
        super().__init__(describe_checks(result))
        self.result = result
