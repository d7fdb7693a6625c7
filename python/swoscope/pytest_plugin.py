"""The `swoscope_target` fixture: one test for the virtual board and for a real one."""

from pathlib import Path

import pytest

from .capture import Target


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--swoscope", action="append", default=[], metavar="NAME=VALUE",
        help="A capture setting for swoscope_target, such as probe=stlink. Repeatable.")
    parser.addini("swoscope", "Capture settings for swoscope_target, NAME=VALUE on each line.",
                  type="linelist")


def settings_of(lines: list[str]) -> dict[str, list[str]]:
    settings: dict[str, list[str]] = {}
    for line in lines:
        name, equals, value = line.partition("=")
        settings.setdefault(name.strip().replace("-", "_"), []).append(
            value.strip() if equals else "yes")
    return settings


@pytest.fixture
def swoscope_target(pytestconfig: pytest.Config, tmp_path: Path) -> Target:
    """The board that the settings name. With no probe or server among them, the virtual one."""
    settings = {**settings_of(pytestconfig.getini("swoscope")),
                **settings_of(pytestconfig.getoption("swoscope"))}
    # swoscope.ini may name a real probe, which a test must ask for.
    if not settings.keys() & {"probe", "openocd", "gdb", "swo", "config"}:
        settings["probe"] = ["virtual"]
    return Target(tmp_path, **settings)
