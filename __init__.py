"""Footwork: say where a character should step, and get ordinary keyframes on your own rig."""

# The imports are inside the functions so that `footwork.solvers` and `footwork.cli` load without Blender.


def register() -> None:
    from . import operators, panels
    from .scene.settings import objects as settings

    settings.register()
    operators.register()
    panels.register()


def unregister() -> None:
    from . import operators, panels
    from .scene.settings import objects as settings

    panels.unregister()
    operators.unregister()
    settings.unregister()
