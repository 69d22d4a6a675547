"""Builds control rigs on the mannequin from parts, as riggers do by hand, with no knowledge of how they are found."""

from dataclasses import dataclass, field

import bpy
import numpy as np
from mathutils import Matrix, Vector

from . import rigs, stage

LEGS = [tuple(f"{part}.{side}" for part in ("thigh", "shin", "foot", "toe")) for side in "LR"]
ARMS = [tuple(f"{part}.{side}" for part in ("upper_arm", "forearm", "hand")) for side in "LR"]
FEET = ["foot.L", "toe.L", "foot.R", "toe.R"]
CHOICES = {
    "skin": ("direct", "copied", "layered", "flat", "children"),  # how the deforming bones follow the controls
    "has_root": (True, True, False),
    "trunk": ("plain", "centre", "hips", "spread"),
    "neck": ("plain", "hinged", "half"),
    "hints": ("shapes", "hidden", "both"),
    "has_rolls": (False, True),
    "is_anonymous": (True,),
}
LIMB_CHOICES = {
    "mode": ("FK", "IK", "IK", "switched IK", "switched FK"),
    "space": ("root", "none", "child of", "armature", "empty", "empty on rig"),
    "pole": ("none", "root", "handle", "empty"),
    "end": ("copy", "child", "reverse", "roll", "slider"),
    "is_hinged": (False, True),
}


@dataclass
class Limb:
    mode: str = "IK"
    space: str = "root"
    pole: str = "root"
    end: str = "copy"
    is_hinged: bool = False


@dataclass
class Plan:
    skin: str = "direct"
    has_root: bool = True
    trunk: str = "centre"
    neck: str = "plain"
    hints: str = "both"
    has_rolls: bool = False
    is_anonymous: bool = False
    legs: list = field(default_factory=lambda: [Limb(), Limb()])
    arms: list = field(default_factory=lambda: [Limb(), Limb()])
    seed: int = 0


def random_plan(seed):
    random = np.random.default_rng(seed)

    def pick(table):
        return {name: options[random.integers(len(options))] for name, options in table.items()}

    limbs = [Limb(**pick(LIMB_CHOICES)) for _ in range(4)]
    return Plan(**pick(CHOICES), legs=limbs[:2], arms=limbs[2:], seed=seed)


def bare():
    """The mannequin, with the slight bend in knees and elbows that IK needs."""
    rig = rigs.unknown_mannequin()
    with rigs.editing(rig) as bones:
        for limbs, ahead in ((LEGS, -0.015), (ARMS, 0.015)):
            for upper, lower, end, *_ in limbs:
                line = bones[end].head - bones[upper].head
                bones[lower].head = bones[upper].head + line * bones[upper].length / line.length + Vector((0, ahead, 0))
                bones[upper].tail = bones[lower].head
    return rig


@dataclass
class Built:
    rig: object
    names: dict  # what each bone is called now, by the name that it was made with
    controls: set  # the bones that an animator would key
    empties: list


def build(plan):
    return _Builder(plan).built()


class _Builder:
    def __init__(self, plan):
        self.plan = plan
        self.random = np.random.default_rng(plan.seed)
        self.rig = bare()
        self.controls = set()
        self.empties = []
        self.later = []  # what must wait for Pose Mode's data
        self.body = [bone.name for bone in self.rig.data.bones if bone.use_deform]

    def built(self):
        rig, plan = self.rig, self.plan
        with rigs.editing(rig) as self.bones:
            self.driver = self.drivers()
            self.trunk()
            for names, limb in zip(LEGS + ARMS, plan.legs + plan.arms, strict=True):
                self.limb(names, limb)
            if not plan.has_root:
                self.bones.remove(self.bones["root"])
        for step in self.later:
            step()
        self.dress()
        names = {name: name for name in rig.data.bones.keys()}  # noqa: SIM118
        if plan.is_anonymous:
            numbers = iter(self.random.permutation(len(names)))
            names = rigs.rename(rig, lambda _: f"Bone.{next(numbers):03}")
        stage.activate(rig)
        return Built(rig, names, {names[name] for name in self.controls if name in names}, self.empties)

    def add(self, name, head, tail, parent=None, is_control=False):
        bone = self.bones.new(name)
        bone.head, bone.tail, bone.use_deform = head, tail, False
        bone.parent = self.bones.get(parent or "")
        if is_control:
            self.controls.add(name)
            bone.roll = self.random.uniform(-3, 3) * self.plan.has_rolls
        return name

    def twin(self, name, model, parent=None, is_control=False):
        self.add(name, self.bones[model].head, self.bones[model].tail, parent, is_control)
        self.bones[name].roll = self.bones[model].roll
        return name

    def marker(self, name, place, parent=None, is_control=True, size=0.1):
        return self.add(name, place, Vector(place) + Vector((0, size, 0)), parent, is_control)

    def hang(self, name, parent):
        self.bones[name].use_connect = False
        self.bones[name].parent = self.bones.get(parent or "")

    def parent_of(self, name):
        return self.bones[name].parent.name

    def constrain(self, name, kind, target=None, switch=None, **settings):
        def step():
            constraint = self.rig.pose.bones[name].constraints.new(kind)
            holder = constraint.targets.new() if kind == "ARMATURE" else constraint
            if target:
                self.aim(holder, target)
            for setting, value in settings.items():
                setattr(constraint, setting, value)
            if kind == "CHILD_OF":
                bpy.context.view_layer.update()
                constraint.inverse_matrix = self.rig.data.bones[target].matrix_local.inverted()
            if switch:
                self.drive(constraint, "influence", -1, f'pose.bones["{switch[0]}"]["{switch[1]}"]', "value")

        self.later.append(step)

    def aim(self, holder, target, prefix=""):
        if target in self.rig.data.bones:
            setattr(holder, f"{prefix}target", self.rig)
            setattr(holder, f"{prefix}subtarget", target)
        else:
            setattr(holder, f"{prefix}target", bpy.data.objects[target])

    def drive(self, owner, path, index, source, expression):
        driver = owner.driver_add(path, index).driver
        variable = driver.variables.new()
        variable.name, driver.expression = "value", expression
        variable.targets[0].id, variable.targets[0].data_path = self.rig, source

    def empty(self, name, matrix, parent=None):
        obj = stage.empty(name)
        obj.matrix_world, obj.parent = matrix, parent
        obj.matrix_parent_inverse = parent.matrix_basis.inverted() if parent else Matrix()
        self.empties.append(obj)
        return obj.name

    def drivers(self):
        """Returns, for each deforming bone, the one that moves it."""
        skin, bones = self.plan.skin, self.bones
        self.controls.add("root")
        for name in self.body if self.plan.has_rolls else ():
            bones[name].roll += self.random.uniform(-3, 3)
        if skin == "direct":
            self.controls |= set(self.body)
            return {name: name for name in self.body}
        driver = {"root": "root"}
        for name in self.body:
            driver[name] = self.twin(f"C {name}", name, driver[self.parent_of(name)], is_control=True)
            bones[driver[name]].use_connect = bones[name].use_connect
        for name in self.body:
            source = driver[name]
            if skin == "layered":
                source = self.twin(f"M {name}", name, f"M {self.parent_of(name)}")
                self.constrain(source, "COPY_TRANSFORMS", driver[name])
            if skin != "children":
                self.constrain(name, "COPY_TRANSFORMS", source)
        for name in self.body if skin in ("flat", "children") else ():
            self.hang(name, driver[name] if skin == "children" else None)
        return driver

    def trunk(self):
        kind, bones = self.plan.trunk, self.bones
        pelvis, waist, middle, chest, neck = (
            self.driver[each] for each in ("pelvis", "spine_01", "spine_02", "chest", "neck")
        )
        self.centre = pelvis
        if kind != "plain":
            place = bones[pelvis].head + Vector((0, *self.random.uniform(-0.08, 0.08, 2)))
            self.centre = self.marker("centre", place, "root", size=0.4)
            self.hang(pelvis, self.centre)
        if kind in ("hips", "spread"):
            self.hang(waist, self.centre)
            self.hang(pelvis, self.add("hips", bones[waist].head, bones[pelvis].head, self.centre, is_control=True))
            self.controls.discard(pelvis)
        if kind == "spread":  # one control bends two joints
            bend = self.twin("bend", middle, self.centre, is_control=True)
            for name in (middle, chest):
                self.hang(name, self.twin(f"share {name}", name, self.parent_of(name)))
                self.constrain(
                    f"share {name}", "COPY_ROTATION", bend, influence=0.5, owner_space="LOCAL", target_space="LOCAL"
                )
        if self.plan.neck != "plain":
            self.hinge(neck, 0.5 if self.plan.neck == "half" else 1.0)

    def hinge(self, name, share=1.0):
        """It goes with its parent, but turns with the body."""
        socket = self.marker(f"socket {name}", self.bones[name].head, self.parent_of(name), is_control=False)
        self.hang(name, socket)
        self.constrain(
            socket,
            "COPY_ROTATION",
            self.marker(f"level {name}", self.bones[name].head, self.centre, False),
            influence=share,
        )

    def limb(self, names, limb):
        own = [self.driver[name] for name in names]
        if limb.mode == "FK":
            if limb.is_hinged:
                self.hinge(own[0])
            return
        chain = own
        if limb.mode != "IK":
            above = self.parent_of(own[0])
            by_hand, chain = [], []
            for name in own:
                by_hand.append(
                    self.twin(f"F {name}", name, by_hand[-1] if by_hand else above, limb.mode == "switched FK")
                )
                chain.append(self.twin(f"I {name}", name, chain[-1] if chain else above))
                self.constrain(name, "COPY_TRANSFORMS", by_hand[-1])
                self.constrain(name, "COPY_TRANSFORMS", chain[-1], switch=(own[0], "blend"))
            value = float(limb.mode == "switched IK")
            self.later.insert(0, lambda: self.rig.pose.bones[own[0]].__setitem__("blend", value))
            if limb.is_hinged:
                self.hinge(by_hand[0])
        self.controls -= set(own)
        before = set(self.controls)
        self.solver(chain, limb)
        if limb.mode == "switched FK":
            self.idle = getattr(self, "idle", set()) | (self.controls - before)
            self.controls = before

    def handle(self, name, end, limb):
        """Returns the control, and a bone under it that lies as the limb's end does."""
        if limb.space.startswith("empty"):
            empty = self.empty(name, self.bones[end].matrix.copy(), self.rig if limb.space == "empty on rig" else None)
            follower = self.twin(f"on {name}", end)
            self.constrain(follower, "COPY_TRANSFORMS", empty)
            return empty, follower
        place = self.bones[end].head + Vector((0, 0.03, -0.04)) * self.random.integers(2)
        handle = self.marker(name, place, "root" if limb.space == "root" else None)
        carrier = self.centre if "hand" in end or not self.plan.has_root else "root"
        if limb.space == "child of":
            self.constrain(handle, "CHILD_OF", carrier)
        elif limb.space == "armature":
            self.hang(handle, self.marker(f"space {name}", place, is_control=False, size=0.05))
            self.constrain(f"space {name}", "ARMATURE", carrier)
        return handle, self.twin(f"on {name}", end, handle)

    def solver(self, chain, limb):
        upper, lower, end = chain[:3]
        bones = self.bones
        handle, target = self.handle(f"handle {end}", end, limb)
        if len(chain) > 3 and limb.end in ("reverse", "roll", "slider"):
            target = self.reverse_foot(chain, target, limb.end)
        elif len(chain) > 3:
            self.controls.add(chain[3])
        if limb.end == "child":
            self.hang(end, target)
            self.constrain(end, "COPY_LOCATION", lower, head_tail=1.0)
        else:
            self.constrain(end, "COPY_ROTATION", target)
        joints = [bones[name].head.copy() for name in (upper, lower, end)]
        line = (joints[2] - joints[0]).normalized()
        out = (joints[1] - joints[0] - (joints[1] - joints[0]).project(line)).normalized()
        place = joints[1] + out * self.random.uniform(0.3, 0.8)
        pole = None
        if limb.pole == "empty":
            pole = self.empty(f"pole {end}", Matrix.Translation(place), bpy.data.objects.get(handle))
        elif limb.pole != "none":
            pole = self.marker(f"pole {end}", place, f"on handle {end}" if limb.pole == "handle" else "root")
        else:
            self.controls.add(upper)
        angle = float(np.arctan2(out @ bones[upper].z_axis, out @ bones[upper].x_axis))

        def step():
            constraint = self.rig.pose.bones[lower].constraints.new("IK")
            constraint.chain_count, constraint.pole_angle = 2, angle
            self.aim(constraint, target)
            if pole:
                self.aim(constraint, pole, "pole_")

        self.later.append(step)

    def reverse_foot(self, chain, under, kind):
        """Returns the ankle's target. The foot pivots on its heel, its tip and its ball."""
        foot, toe = chain[2:]
        ankle, ball, tip = self.bones[foot].head.copy(), self.bones[toe].head.copy(), self.bones[toe].tail.copy()
        heel = self.marker(f"heel {foot}", (ankle.x, ankle.y + 0.06, 0), under, is_control=kind != "slider")
        front = self.add(f"tip {foot}", tip, ball, heel, is_control=kind != "slider")
        roll = self.add(f"ball {foot}", ball, ankle, front, is_control=kind != "slider")
        self.constrain(toe, "COPY_ROTATION", self.twin(f"toes {foot}", toe, front, is_control=kind != "roll"))
        if kind == "slider":
            slider = self.marker(f"rocker {foot}", ankle + Vector((0, 0.15, 0)), under)
            source = f'pose.bones["{slider}"].location[2]'
            for name, expression in ((heel, "min(value, 0) * 5"), (roll, "max(value, 0) * 5")):

                def step(name=name, expression=expression):
                    self.rig.pose.bones[name].rotation_mode = "XYZ"
                    self.drive(self.rig.pose.bones[name], "rotation_euler", 0, source, expression)

                self.later.append(step)
        return self.twin(f"ankle {foot}", foot, roll)

    def dress(self):
        """Shapes on the controls, or mechanisms out of sight, or both."""
        shape = bpy.data.objects.new("Shape", bpy.data.meshes.new("Shape"))
        hidden = self.rig.data.collections.new("Hidden")
        hidden.is_visible = False
        for bone in self.rig.pose.bones:
            if bone.name in self.controls | getattr(self, "idle", set()):
                bone.custom_shape = shape if self.plan.hints != "hidden" else None
                if self.plan.is_anonymous:
                    bone.rotation_mode = self.random.choice(["QUATERNION", "QUATERNION", "XYZ", "ZXY", "AXIS_ANGLE"])
            elif self.plan.hints != "shapes":
                hidden.assign(bone.bone)
