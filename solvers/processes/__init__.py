"""Runs the solvers in other processes, so that no thread runs beside Blender's interface."""
