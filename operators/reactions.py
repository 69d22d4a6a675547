"""What happens when a setting is changed. The imports are late, so that enabling the extension is quick."""

from typing import Any

from ..scene.settings.properties import listeners


def _style_changed(style: Any) -> None:
    from .. import api

    api.restyle_footprints(style.id_data)


def _side_changed(footprint: Any) -> None:
    from ..scene.set.prints import show_side

    show_side(footprint.id_data)


def _pin_target_changed(pin: Any) -> None:
    from ..scene.rig.pins import follow_target

    follow_target(pin)


def register() -> None:
    listeners.update({"style": _style_changed, "side": _side_changed, "pin target": _pin_target_changed})
