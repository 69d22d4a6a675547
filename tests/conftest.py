import atexit
import os
import sys

from hypothesis import settings
from hypothesis.internal.conjecture import providers

settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")
# Hypothesis mixes in numbers from whatever modules are loaded, so its examples would depend on the order of the tests.
providers._get_local_constants = providers.Constants
_swept = set()


def pytest_itemcollected(item):
    """The quick run takes the first case of each sweep through Blender, and `-m slow` the others."""
    if item.path.parent.name == "blender" and hasattr(item, "callspec") and (item.path, item.originalname) in _swept:
        item.add_marker("slow")
    _swept.add((item.path, item.originalname))


def pytest_sessionfinish(exitstatus):
    """bpy can hang while Python shuts down, so leave first."""

    def leave():
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(int(exitstatus))

    if "bpy" in sys.modules:
        atexit.register(leave)
