"""A character as the target of named actions, which stand outside its take."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ..scene.jobs import Work
from ..scene.keys import actions, companions
from ..scene.keys.verify import Verifier
from ..scene.settings.objects import style_of
from ..scene.space import transform
from ..solvers.arrays import Array
from ..solvers.motion.track import Track
from ..solvers.rig.channels import Channel
from ..solvers.rig.keyer import Keys
from ..take.cast import Cast
from ..take.reading import Reading
from ..take.results import Drafts
from ..take.staging import unkeyed_values
from .common import Subject, standing_place

FIRST_FRAME = 1
MADE = "footwork_retargeted"  # on each action, so that it is not taken for a source the next time
_LONGEST_NAME = 59  # bytes, which leaves Blender room for a number


class Target:
    """The character, read once. It finds its rig again each time, since a job lets Blender go on in between."""

    def __init__(self, rig: Any, scene: Any) -> None:
        self.subject = Subject(rig, scene)
        reading = Reading(rig, Cast(scene), Drafts(rig))
        self.rate = reading.rate
        self.character = reading.measured.bare
        self.style = style_of(rig)
        self.keyer = reading.keyer
        self.unkeyed = unkeyed_values(reading.own)
        matrix = reading.opening.performance.armature[-1]
        self.stand, soles = self._creature_stand(rig) if self.character.plan else self._biped_stand(rig, matrix)
        self.floor = float(soles if soles < matrix[2, 3] - 0.25 * self.character.leg else matrix[2, 3])

    def _creature_stand(self, rig: Any) -> tuple[Track, float]:
        point, heading = standing_place(rig, self.character, at_rest=True)
        return Track(complex(*point[:2]), heading), point[2]

    def _biped_stand(self, rig: Any, matrix: Array) -> tuple[Track, float]:
        """Returns it with the height of the soles."""
        stance = self.character.stance
        bones = [[rig.data.bones[stance.rig.names[leg[joint]]] for leg in stance.roles.legs] for joint in (0, 2)]
        (left, right), ankles = transform(matrix, np.array([[bone.head_local for bone in pair] for pair in bones]))
        stand = Track(complex(*(left + right)[:2] / 2), np.arctan2(right[0] - left[0], left[1] - right[1]))
        return stand, ankles[:, 2].mean() - self.character.soles[0].ankle[2]

    def checked(self, keys: Keys, share: float) -> Generator[Work | float, Any, Keys]:
        """Returns the keys once they have been tried on the rig. The progress stays at `share` meanwhile."""
        rig, scene = self.subject.find()
        steps = Verifier(rig, scene, self.unkeyed, FIRST_FRAME).verify(keys)
        answer = None
        with closing(steps):
            while True:
                try:
                    step = steps.send(answer)
                except StopIteration as done:
                    return done.value
                answer = yield replace(step, start=share, end=share) if isinstance(step, Work) else share

    def new_action(self, name: str, keys: Keys) -> Any:
        rig = self.subject.find()[0]
        action = actions.new_action(_free_name(name, rig.name), rig)
        companions.write(rig, action, keys.channels, FIRST_FRAME, keys.frame_count)
        action.use_fake_user = True
        action[MADE] = True
        return action


def _free_name(name: str, owner: str) -> str:
    """Returns the clip's own name if no action has it. Blender numbers one that is still taken."""
    names = [each.encode()[:_LONGEST_NAME].decode(errors="ignore") for each in (name, f"{name} {owner}")]
    return names[names[0] in bpy.data.actions]


def hold_alike(made: list[Any], paths: dict[str, str]) -> None:
    """Keys at rest what only some of the actions move, or each would keep the pose that the last one left."""
    for action in made:
        missing = sorted(paths.keys() - actions.paths_of(action))
        rests = {path: actions.rest_value(path) for path in missing if path.startswith("pose")}
        channels = [Channel(path, paths[path], np.array([rest])) for path, rest in rests.items() if rest]
        if channels:
            actions.write_channels(action, channels, FIRST_FRAME, round(actions.key_range(action)[1]))
