"""Motion solvers on plain arrays, in metres, seconds and radians with Z up. Nothing here knows Blender."""
