#!/usr/bin/env python3
"""Writes the table of src/base/metric.h from its declaration: metrics_to_c.py JSON OUTPUT.c"""
import json
import sys
from pathlib import Path

REQUIRED = {"label", "unit", "better", "adds", "loss"}


def member(name: str, value: str | bool) -> str:
    """A misspelt name or value becomes an identifier that the compiler rejects."""
    if name == "label" or isinstance(value, bool):
        return f".{name} = {json.dumps(value)}"
    if (name, value) == ("unit", "cycles"):
        return ".unit = SWO_UNIT_COUNT, .in_cycles = true"
    return f".{name} = SWO_{name.upper()}_{value.upper()}"


def main(source: str, output: str) -> None:
    rows = []
    for group, metrics in json.loads(Path(source).read_text(encoding="utf-8")).items():
        for key, metric in metrics.items():
            if missing := REQUIRED - metric.keys():
                sys.exit(f"{source}: {group}: {key} lacks {', '.join(sorted(missing))}")
            table = "" if group == "core" else group
            members = ", ".join(member(name, value) for name, value in metric.items())
            rows.append(f'    {{.table = "{table}", .key = "{key}", {members}}},\n')
    Path(output).write_text(
        '#include "base/metric.h"\n'
        f"const struct swo_metric swo_metrics[] = {{\n{''.join(rows)}    {{0}},\n}};\n",
        encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
