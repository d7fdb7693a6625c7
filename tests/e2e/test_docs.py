"""The manual's links lead somewhere, and the commands and flags that it shows exist."""

import functools
import re

import pytest

from harness import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


@functools.cache
def flags_of(command):
    return set(re.findall(r"--[\w-]+", run(command, "--help").stdout)) | {"--help"}


@each_page
def test_links_lead_somewhere(page):
    broken = [f"{target}#{anchor}" for target, anchor in links(page)
              if not target.exists() or (anchor and anchor not in anchors(target))]
    assert broken == []


def test_every_page_can_be_reached_from_the_readme():
    reached, waiting = set(), [ROOT / "README.md"]
    while waiting:
        page = waiting.pop()
        reached.add(page)
        waiting += [target for target, _ in links(page) if target in set(PAGES) - reached]
    assert set(PAGES) - reached == set()


def test_the_commands_shown_take_the_flags_shown():
    text = "\n".join(page.read_text() for page in PAGES).replace("\\\n", " ")
    shown = re.findall(r"(?:^\s*|`|\$ )swoscope ([a-z]+)\b([^`|#;&)\n]* --[^`|#;&)\n]*)", text,
                       re.MULTILINE)
    assert len(shown) > 30
    unknown = [(command, flag) for command, rest in shown
               for flag in re.findall(r" (--[\w-]+)", rest) if flag not in flags_of(command)]
    assert unknown == []
