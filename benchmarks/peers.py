"""Other inverse kinematics on the same skeleton and limits: mink, and Blender's two solvers."""

from typing import Any

import bpy
import mink
import mujoco
import numpy as np
from footwork.solvers.arrays import Array
from footwork.solvers.ik.linkage import Linkage
from footwork.solvers.ik.swing_twist import to_matrices
from mathutils import Matrix
from scipy.spatial.transform import Rotation

_ORDER = (0, 2, 1)  # a swing about X and Z, then the twist


class Mink:
    """Each joint is up to three hinges with the joint's own ranges. It is spared the coupled limits."""

    def __init__(self, linkage: Linkage, bones: list[int]) -> None:
        tree, spec = linkage.tree, mujoco.MjSpec()
        spec.compiler.degree = False
        self.size, self.columns, bodies = tree.body.size, [], []
        for joint, mount in enumerate(linkage.mounts[0]):
            parent = bodies[tree.parents[joint]] if joint else spec.worldbody
            quaternion = Rotation.from_matrix(mount[:3, :3]).as_quat(scalar_first=True)
            body = parent.add_body(name=str(tree.bones[joint]), pos=mount[:3, 3] * self.size, quat=quaternion)
            body.add_geom(size=(0.01, 0, 0), contype=0, conaffinity=0)
            bodies.append(body)
            if not joint:
                body.add_freejoint()
            for axis in _ORDER if joint else ():
                low, high = linkage.low[0, 3 * joint + axis], linkage.high[0, 3 * joint + axis]
                if low < high:
                    body.add_joint(axis=np.eye(3)[axis], range=(low - 1e-3, high + 1e-3))
                    self.columns.append(3 * joint + axis)
        self.model = spec.compile()
        self.configuration = mink.Configuration(self.model)
        self.tasks = [mink.FrameTask(str(bone), "body", 1.0, 0.0, lm_damping=0.1) for bone in bones]
        self.posture = mink.PostureTask(self.model, 1e-3)
        self.limits = [mink.ConfigurationLimit(self.model)]
        self.ids = [self.model.body(str(bone)).id for bone in bones]

    def coordinates(self, linkage: Linkage) -> Array:
        """(frame, qpos) of the animator's poses."""
        frames, root = len(linkage.start), linkage.given[:, 0]
        turns = to_matrices(linkage.start[:, :-3].reshape(-1, 3))[0][:, :3, :3]
        angles = Rotation.from_matrix(turns).as_euler("XZY")[:, _ORDER].reshape(frames, -1)[:, self.columns]
        quaternions = Rotation.from_matrix(root[:, :3, :3]).as_quat(scalar_first=True)
        return np.hstack([root[:, :3, 3] * self.size, quaternions, np.clip(angles, *self.model.jnt_range[1:].T)])

    def solve(self, posture: Array, targets: Array, cold: bool) -> float:
        """Stops as soon as every target is within a millimetre. Returns the worst miss."""
        if cold:
            self.configuration.update(posture)
        self.posture.set_target(posture)
        for task, target in zip(self.tasks, targets, strict=True):
            task.set_target(mink.SE3.from_translation(target))
        for _ in range(100):
            miss = np.linalg.norm(self.configuration.data.xpos[self.ids] - targets, axis=1).max()
            if miss < 1e-3:
                break
            velocity = mink.solve_ik(
                self.configuration, [*self.tasks, self.posture], 1.0, "daqp", 1e-6, limits=self.limits
            )
            self.configuration.integrate_inplace(velocity, 1.0)
        return float(miss)


class BlenderIK:
    """An armature with a bone in each joint's frame. Blender's root cannot move, so it stands on three sliders."""

    def __init__(self, linkage: Linkage, bones: list[int], solver: str) -> None:
        tree, scene = linkage.tree, bpy.data.scenes.new(solver)
        bpy.context.window.scene = scene
        self.rig: Any = bpy.data.objects.new(solver, bpy.data.armatures.new(solver))
        scene.collection.objects.link(self.rig)
        bpy.context.view_layer.objects.active = self.rig
        zeros = linkage.frames(0 * linkage.start)[0][0] * (1, 1, 1, tree.body.size)
        zeros[:, 3, 3] = 1
        bpy.ops.object.mode_set(mode="EDIT")
        edit, parent, corner = self.rig.data.edit_bones, None, zeros[0, :3, 3] - 1
        for axis in np.eye(3):
            slider = edit.new("Slider")
            slider.head, slider.tail, slider.parent = corner, (corner := corner + axis), parent
            parent = slider
        for joint, zero in enumerate(zeros):
            bone = edit.new(str(tree.bones[joint]))
            bone.length = 0.1
            bone.matrix = Matrix(zero.tolist())
            bone.parent = edit[str(tree.bones[tree.parents[joint]])] if joint else parent
            if tree.bones[joint] in bones:
                bone.parent.tail = bone.head
        bpy.ops.object.mode_set(mode="OBJECT")

        pose = self.rig.pose
        pose.ik_solver = solver
        for slider in pose.bones[:3]:
            slider.lock_ik_x = slider.lock_ik_y = slider.lock_ik_z = True
            slider.ik_stretch = 0.5
        turns = to_matrices(linkage.start[0, :-3].reshape(-1, 3))[0]
        for joint, name in enumerate(map(str, tree.bones)):
            pose.bones[name].matrix_basis = Matrix(turns[joint].tolist())
            for axis, letter in enumerate("xyz" if joint else ""):
                low, high = linkage.low[0, 3 * joint + axis], linkage.high[0, 3 * joint + axis]
                settings = {"lock_ik_": low == high, "use_ik_limit_": True, "ik_min_": low, "ik_max_": high}
                for prefix, value in settings.items():
                    setattr(pose.bones[name], prefix + letter, value)
        self.ends, self.targets = [pose.bones[str(bone)] for bone in bones], []
        for end in self.ends:
            self.targets.append(bpy.data.objects.new("Target", None))
            scene.collection.objects.link(self.targets[-1])
            end.parent.constraints.new("IK").target = self.targets[-1]

    def solve(self, targets: Array) -> float:
        for obj, target in zip(self.targets, targets, strict=True):
            obj.location = target
        bpy.context.view_layer.update()
        return float(np.linalg.norm(np.array([end.head for end in self.ends]) - targets, axis=1).max())
