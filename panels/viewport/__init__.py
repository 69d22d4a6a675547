"""Overlays, gizmos and tools in the 3D viewport."""
