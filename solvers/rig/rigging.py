"""Any armature as a body for the whole-body solver, with the controls that move it."""

from dataclasses import dataclass

from ..character.model import Character
from ..errors import FootworkError
from ..ik.body import Body
from .bones import Bone
from .channels import title_of
from .controls import Controls
from .placement import Placement


@dataclass(frozen=True, eq=False)
class Rigging:
    body: Body
    character: Character | None  # if it is a biped
    placement: Placement
    bones: dict[str, Bone]
    controls: Controls
    stand_ins: dict[str, int]  # the bone of the skeleton that each other bone of the armature goes with
    limit_holders: dict[int, str]  # the bone of the armature on which the limits of each joint are stored
    creature: Character | None = None  # if it has been measured as one

    @property
    def walker(self) -> Character | None:
        """The biped or the creature."""
        return self.character or self.creature

    def bone_for(self, name: str) -> int:
        """The bone of the skeleton that moves this one of the armature."""
        bone = self.stand_ins.get(name, -1)
        if bone < 0 or self.body.holder(bone) < 0:
            root = title_of(self.controls.centre) or self.body.skeleton.names[self.body.root]
            raise FootworkError(f'bone "{name}" is not part of the body; choose "{root}" or a bone below it.')
        return bone
