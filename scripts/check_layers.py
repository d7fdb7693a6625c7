"""Checks the structure of src/: see "Layers" in docs/internals/architecture.md."""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SRC = ROOT / "src"

ISO_HEADERS = """assert ctype errno float inttypes limits locale math setjmp signal stdalign stdarg
    stdatomic stdbool stddef stdint stdio stdlib stdnoreturn string time""".split()
LIBRARY_HEADERS = """capstone dwarf elfutils/ expat getopt ini jansson libelf libiberty/ microhttpd
    sqlite3 unicode/ uthash zip zlib zstd""".split()
# POSIX adds these to ISO C's headers, so no include gives them away.
SYSTEM_CALLS = """basename clock_gettime fdopen fileno kill mkdtemp mkostemp mkstemp nanosleep popen
    realpath setenv sigaction signal""".split()

# Edges that the order of the layers allows, and sense does not.
HARDWARE = {"link", "target", "capture", "doctor", "measure"}
WITHOUT_IO = {"wire", "timeline", "chip", "analysis", "estimate"}
FORBIDDEN = {
    **dict.fromkeys(["query", "estimate", "views", "compare", "export"], HARDWARE | {"import"}),
    "report": HARDWARE | {"import", "store"},
    "link": {"analysis", "store", "import"},
    "target": {"analysis", "store", "import"},
    "import": {"store"},
    "store": {"chip"},
}

Sources = dict[Path, str]


def layers() -> list[str]:
    listing = (SRC / "meson.build").read_text().split("layers = [")[1].split("]")[0]
    return re.findall(r"'(\w+)'", listing)


def read_sources(folder: Path) -> Sources:
    return {path.relative_to(folder): re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.DOTALL)
            for path in sorted(folder.rglob("*.[ch]"))}


def includes(text: str) -> list[str]:
    return re.findall(r'^#include "(.+)"', text, re.MULTILINE)


def wrong_edges(sources: Sources, order: list[str]) -> Iterator[str]:
    for path, text in sources.items():
        layer = path.parts[0]
        barred = {*order[order.index(layer) + 1:], *FORBIDDEN.get(layer, ()),
                  *(["os"] if layer in WITHOUT_IO else [])}
        for target in includes(text):
            if target.split("/")[0] in barred:
                yield f"src/{path} may not include {target}"


def shared_with_board(board: Sources, order: list[str]) -> Iterator[str]:
    for path, text in board.items():
        for target in includes(text):
            own = (ROOT / "board" / target).exists()
            if "/src/" in target or not own and target.split("/")[0] in order:
                yield f"board/{path} may not include {target}"


def system_use(sources: Sources) -> Iterator[str]:
    for path, text in sources.items():
        if path.parts[0] == "os":
            continue
        for header in re.findall(r"^#include <(.+)\.h>", text, re.MULTILINE):
            if re.sub(r"/.*", "/", header) not in ISO_HEADERS + LIBRARY_HEADERS:
                yield f"src/{path} includes <{header}.h>: system headers belong in src/os/"
        code = re.sub(r'"(\\.|[^"\\\n])*"', "", text)
        for call in re.findall(rf"(?<![\w.>])({'|'.join(SYSTEM_CALLS)}|pthread_\w+)\(", code):
            yield f"src/{path} calls {call}: system calls belong in src/os/"


def dependencies(sources: Sources) -> dict[str, set[str]]:
    """A header uses what it includes. A .c file uses the homes of the functions it names."""
    definition = r"^(?!static)(?:\w[^;=(\n]*[ *])?(swo_\w+)\([^;{]*\{"
    home = {name: str(path) for path, text in sources.items() if path.suffix == ".c"
            for name in re.findall(definition, text, re.MULTILINE)}
    graph = {}
    for path, text in sources.items():
        names = re.findall(r"(?<!struct )(?<!enum )\bswo_\w+", text)
        used = includes(text) if path.suffix == ".h" else [home[n] for n in names if n in home]
        graph[str(path)] = set(used) - {str(path)}
    return graph


def cycles(sources: Sources) -> Iterator[str]:
    graph = dependencies(sources)
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            yield "a cycle of files: " + " uses ".join(cycle)
            graph[cycle[0]].remove(cycle[1])


def repeated_tags(sources: Sources) -> Iterator[str]:
    homes: dict[str, list[str]] = defaultdict(list)
    for path, text in sources.items():
        for tag in re.findall(r"\b(?:struct|union|enum) (\w+) \{", text):
            homes[tag].append(f"src/{path}")
    for tag, paths in homes.items():
        if len(paths) > 1:
            yield f"the tag {tag} is defined in {' and '.join(paths)}"


def main() -> int:
    order, sources = layers(), read_sources(SRC)
    faults = [*wrong_edges(sources, order), *shared_with_board(read_sources(ROOT / "board"), order),
              *system_use(sources), *cycles(sources), *repeated_tags(sources)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
