"""Operators that scripts use on a character's own goal, prints or pushes, and buttons on the chosen beat or pass."""

from typing import Any

import bpy

from ..scene.lookup import active_rig, chosen_beat, chosen_pass
from .base import RigOperator


class ChosenOperator(RigOperator):
    """When it is clicked, the character's own settings are first made the chosen rows', and then given back."""

    def invoke(self, context: Any, event: Any) -> set[Any]:
        from .. import api

        rig = active_rig(context)
        if bpy.app.background:
            return self.execute(context)
        for row in filter(None, (chosen_beat(rig), chosen_pass(rig))):
            api.choose_row(row)
        api.share_settings(rig)
        outcome = self.execute(context)
        api.share_settings(rig)
        return outcome
