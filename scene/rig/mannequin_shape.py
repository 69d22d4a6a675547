"""The mannequin's bones and surfaces: 1.78 m tall, in a T, facing -Y. Only the left side is written out."""

from collections.abc import Iterator

import numpy as np

from ...solvers.arrays import Array, ramp, unit
from .lofting import Bone, Point, Stations, Surface, along, ball, loft, on_both_sides, with_mirror_images

HIP, KNEE, ANKLE = (0.09, 0.0, 0.93), (0.09, -0.012, 0.505), (0.09, 0.012, 0.08)
BALL, TOE_TIP = (0.09, -0.125, 0.018), (0.09, -0.195, 0.018)
SHOULDER, ELBOW, WRIST = (0.185, 0.01, 1.44), (0.475, 0.025, 1.44), (0.735, 0.01, 1.44)
_SPINE = {
    "pelvis": (0, 0.01, 0.96),
    "spine_01": (0, 0.012, 1.06),
    "spine_02": (0, 0.012, 1.17),
    "chest": (0, 0.015, 1.29),
    "neck": (0, 0.02, 1.5),
    "head": (0, 0.005, 1.59),
}
# Where each starts, where it points, and how long it is.
_FINGERS = {
    "thumb": ((0.762, -0.014, 1.432), (0.72, -0.62, -0.3), 0.1),
    "index": ((0.828, -0.019, 1.44), (1, -0.06, 0), 0.084),
    "middle": ((0.831, 0.001, 1.442), (1, 0, 0), 0.092),
    "ring": ((0.828, 0.02, 1.441), (1, 0.05, 0), 0.085),
    "pinky": ((0.821, 0.038, 1.438), (1, 0.12, 0), 0.068),
}

# Cross-sections for `loft`.
# fmt: off
_TORSO: Stations = [
    (0.855, 0, 0, 0.01), (0.875, 0.05, 0.065, 0.01), (0.93, 0.122, 0.1, 0.015), (0.99, 0.156, 0.103, 0.012),
    (1.05, 0.143, 0.093, 0.002), (1.12, 0.126, 0.088, -0.004), (1.22, 0.14, 0.103, -0.006),
    (1.33, 0.16, 0.116, -0.004), (1.41, 0.168, 0.1, 0.006), (1.465, 0.148, 0.072, 0.016), (1.505, 0.07, 0.052, 0.02),
    (1.525, 0, 0, 0.02),
]
_NECK: Stations = [(1.47, 0, 0, 0.02), (1.49, 0.05, 0.05, 0.02), (1.6, 0.042, 0.045, 0.005), (1.63, 0, 0, 0)]
_SKULL: Stations = [
    (1.548, 0, 0, -0.05), (1.565, 0.038, 0.042, -0.042), (1.61, 0.064, 0.078, -0.018), (1.68, 0.078, 0.097, -0.003),
    (1.73, 0.072, 0.088, 0.002), (1.768, 0.042, 0.052, 0.004), (1.78, 0, 0, 0.004),
]
_VISOR: Stations = [  # shows where it looks
    (1.655, 0, 0, -0.045), (1.663, 0.062, 0.052, -0.048), (1.688, 0.066, 0.054, -0.05), (1.696, 0, 0, -0.045),
]
_SHOE: Stations = [
    (-0.075, 0, 0.012, 0), (-0.062, 0.026, 0.028, 0), (-0.02, 0.034, 0.038, 0), (0.03, 0.038, 0.037, 0),
    (0.09, 0.045, 0.025, 0), (0.125, 0.047, 0.019, 0), (0.17, 0.039, 0.014, 0), (0.195, 0, 0.008, 0),
]
_LIMBS: dict[str, tuple[Point, Point, Stations]] = {
    "thigh.L": (HIP, KNEE, [
        (-0.12, 0, 0, 0), (-0.01, 0.068, 0.076, 0), (0.25, 0.076, 0.085, 0), (0.65, 0.062, 0.069, 0),
        (0.92, 0.048, 0.051, 0), (0.98, 0, 0, 0),
    ]),
    "shin.L": (KNEE, ANKLE, [
        (0.02, 0, 0, 0), (0.08, 0.046, 0.048, 0), (0.3, 0.053, 0.059, 0.012), (0.7, 0.034, 0.038, 0.003),
        (0.93, 0.029, 0.032, 0), (0.98, 0, 0, 0),
    ]),
    "upper_arm.L": (SHOULDER, ELBOW, [
        (-0.17, 0, 0, 0), (-0.08, 0.042, 0.046, 0), (0.1, 0.051, 0.054, 0), (0.6, 0.041, 0.046, 0),
        (0.9, 0.034, 0.036, 0), (0.98, 0, 0, 0),
    ]),
    "forearm.L": (ELBOW, WRIST, [
        (0.02, 0, 0, 0), (0.1, 0.034, 0.036, 0), (0.3, 0.037, 0.041, 0), (0.92, 0.02, 0.027, 0), (0.99, 0, 0, 0),
    ]),
    "hand.L": (WRIST, (0.835, 0.01, 1.44), [
        (0.02, 0, 0, 0), (0.15, 0.017, 0.028, 0), (0.5, 0.018, 0.04, 0), (0.9, 0.012, 0.04, 0), (1.03, 0, 0.02, 0),
    ]),
}
# fmt: on


def _finger_joints(finger: str) -> Array:
    start, direction, length = _FINGERS[finger]
    return start + np.outer(np.array([0, 0.42, 0.73, 1]) * length, unit(np.array(direction)))


def bones() -> list[Bone]:
    names, heads = list(_SPINE), [*_SPINE.values(), (0, 0.005, 1.78)]
    centre = [Bone("root", "", (0, 0, 0), (0, 0.3, 0)), *map(Bone, names, ["root", *names], heads, heads[1:])]
    left = [
        Bone("thigh.L", "pelvis", HIP, KNEE),
        Bone("shin.L", "thigh.L", KNEE, ANKLE),
        Bone("foot.L", "shin.L", ANKLE, BALL),
        Bone("toe.L", "foot.L", BALL, TOE_TIP),
        Bone("clavicle.L", "chest", (0.025, 0, 1.45), SHOULDER),
        Bone("upper_arm.L", "clavicle.L", SHOULDER, ELBOW),
        Bone("forearm.L", "upper_arm.L", ELBOW, WRIST),
        Bone("hand.L", "forearm.L", WRIST, (0.825, 0.01, 1.44)),
    ]
    for finger in _FINGERS:
        names, joints = [f"{finger}_0{at}.L" for at in (1, 2, 3)], [tuple(each) for each in _finger_joints(finger)]
        left += map(Bone, names, ["hand.L", *names], joints, joints[1:])
    return centre + on_both_sides(left)


def _trunk() -> Iterator[Surface]:
    upright = (0, 0, 0), (0, 0, 1)
    rings, heights = loft(*upright, _TORSO, 2.4)
    yield Surface(rings, along(heights, list(_SPINE)[:4], [1.05, 1.17, 1.28], 0.07))
    rings, heights = loft(*upright, _NECK)
    yield Surface(rings, along(heights, ["chest", "neck", "head"], [1.5, 1.6], 0.025), is_joint=True)
    yield Surface(loft(*upright, _SKULL)[0], {"head": 1.0})
    yield Surface(loft(*upright, _VISOR)[0], {"head": 1.0}, is_joint=True)


def _left_side() -> Iterator[Surface]:
    for name, shape in _LIMBS.items():
        yield Surface(loft(*shape)[0], {name: 1.0})
    joints = [(HIP, 0.066, "pelvis"), (KNEE, 0.048, "shin.L"), (ANKLE, 0.033, "foot.L"), (ELBOW, 0.034, "forearm.L")]
    yield from (ball(*joint) for joint in [*joints, (WRIST, 0.021, "hand.L"), (SHOULDER, 0.046, "clavicle.L")])

    rings, ahead = loft((0.09, 0, 0), (0.09, -1, 0), _SHOE, 3.0)
    rings[..., 2] -= rings[..., 2].min(axis=1, keepdims=True)
    rings[..., 2] += (0.008 * ramp(ahead, -0.055, -0.09) + 0.006 * ramp(ahead, 0.16, 0.21))[:, None]
    yield Surface(rings, along(ahead, ["foot.L", "toe.L"], [-BALL[1]], 0.012))
    for finger in _FINGERS:
        radius, knuckles = 0.0115 if finger == "thumb" else 0.0095, _finger_joints(finger)
        taper = [(-0.12, 0), (0, 1), (0.5, 0.93), (0.9, 0.8), (1, 0)]
        rings, shares = loft(knuckles[0], knuckles[-1], [(at, size * radius, size * radius, 0) for at, size in taper])
        names = ["hand.L", *(f"{finger}_0{at}.L" for at in (1, 2, 3))]
        yield Surface(rings[:, ::2], along(shares, names, [0, 0.42, 0.73], 0.1))


def surfaces() -> list[Surface]:
    return [*_trunk(), *with_mirror_images(list(_left_side()))]
