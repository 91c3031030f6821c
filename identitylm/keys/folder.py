"""Where the key folder is. The window asks this before it has loaded any cryptography."""

import os
from pathlib import Path

import platformdirs

SECRET_FILE = "secret.key"


def key_folder(folder: str | Path | None = None) -> Path:
    folder = folder or os.environ.get("IDENTITYLM_HOME")
    return Path(folder or platformdirs.user_data_dir("identitylm", False)).expanduser()
