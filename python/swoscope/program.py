"""Runs the program, and reads its answer."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from typing import Union

from .errors import CheckFailed, CheckInconclusive, Error
from .results import Result, parse

PathLike = Union[str, "os.PathLike[str]"]
Value = Union[PathLike, float]
Option = Union[Value, Sequence[Value], None]

FAILED, INCONCLUSIVE = 1, 4


def flags(options: Mapping[str, Option]) -> list[str]:
    """Each is one word, so that no value can be taken for a flag."""
    words = []
    for name, given in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        for value in given if isinstance(given, (list, tuple)) else [given]:
            if isinstance(value, bool):
                words.append(flag if value else f"{flag}=no")
            elif value is not None:
                words.append(f"{flag}={value}")
    return words


def command_line(command: str, operands: Sequence[PathLike],
                 options: Mapping[str, Option]) -> list[str]:
    program = shutil.which("swoscope")
    if not program:
        raise Error("no_program", "there is no swoscope program on PATH",
                    "install it, or add its build folder to PATH")
    paths = [os.fspath(operand) for operand in operands]
    return [program, command, "--json", *flags(options), "--", *paths]


def answer(status: int, output: bytes, log: bytes) -> Result:
    try:
        result = parse(output)
    except ValueError:
        raise Error("no_answer", f"swoscope ended with status {status} and no answer",
                    log.decode(errors="replace").strip(), status) from None
    if "error" in result:
        error = result["error"]
        raise Error(error["code"], error["message"], error["hint"] or "", status)
    if status in (FAILED, INCONCLUSIVE):
        raise (CheckFailed if status == FAILED else CheckInconclusive)(result.get("check", result))
    return result


def run(command: str, operands: Sequence[PathLike], options: Mapping[str, Option]) -> Result:
    done = subprocess.run(command_line(command, operands, options), stdin=subprocess.DEVNULL,
                          capture_output=True, check=False)
    return answer(done.returncode, done.stdout, done.stderr)
