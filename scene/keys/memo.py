"""Remembers what has been worked out from an action's keys, for as long as they are unchanged.

The answer is kept on the copy of the action that Blender plays. Blender makes that copy again after any edit, undo or
reload, so no handler is needed. Only a curve or a modifier that a script adds goes unreported, and those are counted.
"""

from collections.abc import Callable
from typing import Any

import bpy

from . import actions


def remembered(action: Any, slot: Any, question: str, answer: Callable[[], str]) -> str:
    """`question` names all that the answer depends on besides the keys. An action that does not play is read afresh."""
    played = action.evaluated_get(bpy.context.evaluated_depsgraph_get())
    if not played.is_evaluated:
        return answer()
    name = f"footwork_{answer.__name__}"
    asked = f"{question} {slot and slot.handle} {actions.count_curves_and_modifiers(action, slot)}"
    known = played.get(name)
    if known is None or known["asked"] != asked:
        played[name] = {"asked": asked, "answer": answer()}
    return played[name]["answer"]
