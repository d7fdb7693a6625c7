"""Record, query and check Cortex-M traces, through the `swoscope` program on PATH.

A keyword option is a flag without its dashes: `pc_interval=1024` is `--pc-interval 1024`. A list
repeats the flag, True and False switch it, and None leaves it out. Write `from_` for `--from`.
"""

from .capture import Capture, Target, record, stat
from .errors import CheckFailed, CheckInconclusive, Error, LogTimeout
from .recording import Recording, diff, import_stream, open
from .results import Figure, Result

__all__ = [
    "Capture", "CheckFailed", "CheckInconclusive", "Error", "Figure", "LogTimeout", "Recording",
    "Result", "Target", "diff", "import_stream", "open", "record", "stat",
]
