"""On PYTHONPATH, this puts a directory's clock ahead by a second for each byte of CLOCK_FILE."""

import os
import time
from pathlib import Path

_time, _file = time.time, Path(os.environ["CLOCK_FILE"])
time.time = lambda: _time() + _file.stat().st_size
