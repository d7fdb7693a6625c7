"""ELFs with defmt's symbols, and frames for them."""

import json
import subprocess


def statement(tag, data, **more):
    return json.dumps({"package": "app", "tag": f"defmt_{tag}", "data": data,
                       "disambiguator": "7", "crate_name": "app", **more}, separators=(",", ":"))


def markers(version="4", encoding="rzcobs"):
    return [f"_defmt_version_ = {version}", f"_defmt_encoding_ = {encoding}"]


def build_elf(path, symbols):
    """`symbols` maps each index to its name, or to a name and the bytes that it holds."""
    lines = [".text", ".thumb_func", ".global _start", "_start: b _start", '.section .defmt,""']
    for index, entry in sorted(symbols.items()):
        name, value = entry if isinstance(entry, tuple) else (entry, b"\0")
        quoted = '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'
        lines += [f".org {index}", f".global {quoted}", f"{quoted}:",
                  ".byte " + ",".join(map(str, value))]
    subprocess.run(["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-nostdlib", "-xassembler", "-",
                    "-Wl,-Ttext=0x8000000", "-o", path],
                   input="\n".join(lines) + "\n", text=True, check=True)
    return path
