"""How a bake was asked for, kept on its action so that it can be solved again."""

import json
from typing import Any

_RECIPE = "footwork_recipe"


def write(action: Any, /, **recipe: Any) -> None:
    action[_RECIPE] = json.dumps(recipe)


def read(action: Any) -> dict[str, Any]:
    """Empty for the animator's own actions, and for bakes that were saved without one."""
    return json.loads(action.get(_RECIPE, "{}"))


def freeze(action: Any) -> None:
    """It is the animator's now, and is never solved again."""
    if recipe := read(action):
        write(action, **recipe | {"is_frozen": True})
