"""A recording made by a release opens, whole, in every later one.

released/vN holds recordings that the release of format N made, and in expected.json what that
release read from them. Between them they use every table and every kind of sideband record. Never
make them again with a later build.
"""

import gzip
import hashlib
import json
from pathlib import Path

import pytest

from harness import ROOT, query, run

OURS, PUBLIC = Path(__file__).parent / "released", ROOT.parent / "shared" / "released"


def recordings(top):
    return [pytest.param(listing.parent / name, expected, id=f"{listing.parent.name}-{name}")
            for listing in sorted(top.glob("v*/expected.json"))
            for name, expected in json.loads(listing.read_text()).items()]


def stream_of(path):
    out = path.with_suffix(".bin")
    run("export", "--recording", path, "--format", "raw", "-o", out, status=None)
    return out.read_bytes() if out.exists() else b""


def assert_opens_whole(path, expected, line_limit=None):
    before = path.read_bytes()
    overview = query("overview", path)

    def column(view, key):
        return {row["name"]: row[key] for row in query(view, path)[view]}

    found = {
        "stream_sha256": hashlib.sha256(stream_of(path)).hexdigest(),
        "samples": overview["pc_samples"]["count"],
        "packets": {kind: overview["packets"][kind] for kind in expected["packets"]},
        "lines": [line["text"] for line in query("console", path)["lines"][:line_limit]],
        "switches": column("tasks", "switches"),
        "runs": column("regions", "runs"),
        "exceptions": column("exceptions", "enters"),
        "breaks": [entry["cause"] for entry in overview["breaks"]],
        "facts": overview["facts"],
    }
    assert {key: found[key] for key in expected} == expected
    assert "damaged" not in [note["code"] for note in overview["notes"]]
    assert path.read_bytes() == before


@pytest.mark.parametrize("source, expected", recordings(OURS))
def test_a_released_recording_opens_whole(tmp_path, source, expected):
    path = tmp_path / source.name
    path.write_bytes(gzip.decompress(Path(f"{source}.gz").read_bytes()))
    assert_opens_whole(path, expected)


@pytest.mark.parametrize("source, expected", recordings(PUBLIC) or [pytest.param(
    None, None, marks=pytest.mark.skip(reason="there is no ../shared/released"))])
def test_a_released_recording_of_public_data_opens_whole(tmp_path, source, expected):
    path = tmp_path / source.name
    path.write_bytes(source.read_bytes())
    assert_opens_whole(path, expected, line_limit=3)  # their listing has only the first lines
