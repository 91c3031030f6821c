"""Imported by a worker's process, so it stands apart from the tests and their imports."""

import os


class Fragile:
    def run(self, progress, die):
        return os._exit(1) if die else os.getpid()
