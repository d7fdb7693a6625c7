"""Checks that each folder of src/ includes only those before it, and the board none of them."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def layers() -> list[str]:
    listing = (ROOT / "src/meson.build").read_text().split("layers = [")[1].split("]")[0]
    return re.findall(r"'(\w+)'", listing)


def faults(folder: Path, forbidden: list[str]) -> list[str]:
    return [
        f"{path.relative_to(ROOT)} may not include {target}"
        for path in sorted(folder.rglob("*.[ch]"))
        for target in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)
        if not (folder / target).exists() and target.split("/")[0] in forbidden
        or "/src/" in target
    ]


def main() -> int:
    order = layers()
    found = faults(ROOT / "board", order)
    for place, layer in enumerate(order):
        found += faults(ROOT / "src" / layer, order[place + 1:])
    print("\n".join(found), end="\n" if found else "")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
