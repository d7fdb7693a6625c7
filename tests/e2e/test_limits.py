"""What happens past the limits in docs/limits.md. test_import_command.py has those of text."""

import io
import os
import struct
import zipfile

import pytest

import saved_streams as saved
from harness import import_bytes, run_json

HELLO = saved.console("hello\n")


def elf_with_symbols(count):
    """A header and two section headers (System V ABI, chapter 4). Zeros follow as the symbols."""
    header = b"\x7fELF\1\1\1".ljust(16, b"\0") + struct.pack(
        "<2H5I6H", 2, 40, 1, 0, 0, 52, 0x5000000, 52, 0, 0, 40, 2, 0)
    return header + bytes(40) + struct.pack("<10I", 0, 2, 0, 0, 132, 16 * count, 0, 0, 4, 16)


FILES = {
    "ELF": ("--elf", elf_with_symbols(1), 513 << 20, "512 MiB"),
    "symbols": ("--elf", elf_with_symbols(2_000_001), 33 << 20, "the limit is 2000000"),
    "SVD": ("--svd", b"<device>", 65 << 20, "64 MiB"),
    "nesting": ("--svd", b"<device>" + b"<a>" * 64, None, "64"),
    "config": ("--config", b"clock = 8M\n", 2 << 20, "1 MiB"),
}


def refusal(folder, stream, *flags):
    error = run_json("import", "-", "-o", "out.swodb", *flags, stdin=stream, cwd=folder,
                     status=2)["error"]
    assert not (folder / "out.swodb").exists()
    return error["message"]


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_its_limit_is_refused(tmp_path, name):
    flag, start, size, limit = FILES[name]
    (tmp_path / "file").write_bytes(start)
    if size:
        os.truncate(tmp_path / "file", size)
    assert limit in refusal(tmp_path, HELLO, flag, "file")


def test_an_archive_that_expands_too_far_is_refused(tmp_path):
    session = zipfile.ZipFile(io.BytesIO(saved.sigrok({"SWO": (1, [1e-6])}, 8e6)))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("version", "2")
        archive.writestr("metadata", session.read("metadata"))
        archive.writestr("logic-1-1", bytes(8 << 20))
    assert "1100 times" in refusal(tmp_path, packed.getvalue())


def test_sql_sees_all_of_a_line_that_never_ends(tmp_path):
    recording = import_bytes(tmp_path, b"\0\0\0\0\0\x80" + b"\x03abcd" * 1024 * 1100)
    result = run_json("query", "sql", "SELECT count(*), sum(length(text)) FROM console",
                      "--recording", recording)
    assert result["rows"] == [[1100, 1100 * 4096]]
