import sys
from pathlib import Path

from identitylm.desktop import start

sys.exit(start(*map(Path, sys.argv[1:2])))
