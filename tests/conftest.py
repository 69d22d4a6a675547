import atexit
import os
import sys

from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")


def pytest_sessionfinish(exitstatus):
    """bpy can hang while Python shuts down, so leave first."""

    def leave():
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(int(exitstatus))

    if "bpy" in sys.modules:
        atexit.register(leave)
