"""`query console --raw` gives the bytes of the rows that `query console` would list."""

import pytest

from harness import run
from saved_streams import console

STREAM = console("one\r\ntwo\nthree") + bytes.fromhex("0B 01 02 03 04  0B 05 06 07 08")


@pytest.mark.parametrize("flags, wanted", [
    ([], b"one\r\ntwo\nthree"),
    (["--limit", 0], b""),
    (["--limit", 2], b"one\r\ntwo\n"),
    (["--limit", 2, "--tail"], b"two\nthree"),
    (["--port", 1, "--limit", 3], bytes([1, 2, 3, 4, 5, 6])),
    (["--port", 1, "--limit", 1, "--tail"], bytes([7, 8])),
])
def test_the_limit_counts_lines_or_values(tmp_path, flags, wanted):
    path = tmp_path / "run.swodb"
    run("import", "-", "-o", path, "--port-format", "1=u16", stdin=STREAM)
    assert run("query", "console", "--recording", path, "--raw", *flags).raw == wanted
