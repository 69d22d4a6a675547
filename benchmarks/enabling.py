"""How long Blender takes to enable Footwork, each time in a new process."""

import statistics
import subprocess
import sys

SCRIPT = """
import os, time, bpy
began = time.perf_counter()
import footwork
footwork.register()
print(time.perf_counter() - began, flush=True)
os._exit(0)
"""
runs = (subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True) for _ in range(7))
print(f"Enabling takes {statistics.median(float(each.stdout.split()[-1]) for each in runs):.3f} s")
