import sys
from pathlib import Path

from identitylm import IdentityLMError
from identitylm.desktop import start

try:
    sys.exit(start(*map(Path, sys.argv[1:2])))
except IdentityLMError as error:
    sys.exit(f"error: {error}\nhint: {error.hint}")
