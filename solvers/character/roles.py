"""Which bone does which job."""

from dataclasses import dataclass

from ..arrays import norm
from ..errors import FootworkError
from ..skeleton import Skeleton

SIDES = ("left", "right")
LEG = ("thigh", "shin", "foot", "toe")
ARM = ("upper_arm", "forearm", "hand")
MASS_PARTS = ("trunk", "head", "thigh", "shin", "foot", "upper_arm", "forearm", "hand")
ROLES = ("pelvis", "chest", "head", *(f"{side}_{part}" for limb in (LEG, ARM) for side in SIDES for part in limb))


def label(role: str) -> str:
    return role.replace("_", " ")


@dataclass(frozen=True)
class Roles:
    """Bone indices, -1 where the skeleton has no such bone. The spine and the neck are the bones in between."""

    pelvis: int
    chest: int
    head: int
    legs: tuple[tuple[int, ...], ...]  # per side, in the order of LEG
    arms: tuple[tuple[int, ...], ...]  # per side, in the order of ARM; empty for a body with no arms
    on_toes: bool = False  # it stands on the last bone of each leg alone, as a creature does

    @property
    def feet(self) -> list[int]:
        """The bones that it stands on."""
        return [bone for leg in self.legs for bone in ([max(leg[2:])] if self.on_toes else leg[2:]) if bone >= 0]

    def swapped(self) -> "Roles":
        return Roles(self.pelvis, self.chest, self.head, self.legs[::-1], self.arms[::-1])

    def spine(self, skeleton: Skeleton) -> list[int]:
        """The bones that bend the back. One that the thighs hang from, as in a 3ds Max Biped, rides on the pelvis."""
        over_legs = {bone for leg in self.legs for bone in skeleton.lineage(leg[0])}
        return [bone for bone in skeleton.path(self.pelvis, self.chest) if bone not in over_legs]

    def to_names(self, skeleton: Skeleton) -> dict[str, str]:
        limbs = [bone for limb in self.legs + self.arms for bone in limb]
        bones = dict(zip(ROLES, [self.pelvis, self.chest, self.head, *limbs], strict=False))
        return {role: skeleton.names[bones[role]] if bones.get(role, -1) >= 0 else "" for role in ROLES}

    @classmethod
    def from_names(cls, skeleton: Skeleton, names: dict[str, str]) -> "Roles":
        """Checks an animator's choice of bones."""
        has_arms = any(names.get(f"{side}_{part}") for side in SIDES for part in ARM)
        used: dict[int, str] = {}

        def find(role: str, required: bool = True) -> int:
            name = names.get(role, "")
            if not name and not required:
                return -1
            if name not in skeleton.index:
                cause = f'there is no bone "{name}" to be' if name else "no bone is chosen as"
                raise FootworkError(
                    f"{cause} the {label(role)}; choose one under Bones and Body, or press Detect Again."
                )
            bone = skeleton.index[name]
            if used.setdefault(bone, role) != role:
                raise FootworkError(
                    f'bone "{name}" is both the {label(used[bone])} and the {label(role)}; '
                    "change one under Bones and Body."
                )
            return bone

        roles = cls(
            find("pelvis"),
            find("chest", required=False),
            find("head", required=False),
            tuple(tuple(find(f"{side}_{part}", part != "toe") for part in LEG) for side in SIDES),
            tuple(tuple(find(f"{side}_{part}") for part in ARM) for side in SIDES if has_arms),
        )
        roles.check_limbs(skeleton)
        return roles

    def check_limbs(self, skeleton: Skeleton) -> None:
        size = norm(skeleton.heads - skeleton.heads[self.pelvis]).max()
        for limb in self.legs + self.arms:
            for bone, child in ((limb[0], limb[1]), (limb[1], limb[2])):
                name, child_name = skeleton.names[bone], skeleton.names[child]
                if norm(skeleton.heads[child] - skeleton.heads[bone]) <= 5e-3 * size:
                    raise FootworkError(
                        f'bone "{name}" has no length, so its limb cannot bend; '
                        f'move "{child_name}" away from it in Edit Mode, or choose another bone.'
                    )
                if child in skeleton.lineage(bone):
                    raise FootworkError(f'"{name}" hangs from "{child_name}"; swap the two under Bones and Body.')
