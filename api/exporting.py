"""Writing a take, or a set of actions, as a file for a game engine."""

import json
import os
from collections.abc import Generator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..scene import clock
from ..scene.jobs import Job, Steps
from ..scene.keys import actions as action_keys
from ..scene.keys import companions, game_clips, stamps
from ..scene.keys.game_clips import GameClip
from ..scene.lookup import find_again
from ..scene.puppet import FORMATS, hung_meshes, puppet
from ..scene.rig.performance import Recorder
from ..scene.rig.recordings import Source, action_range, actions_for, moved_bones, slot_for
from ..scene.rig.sampling import play_only, understudy
from ..scene.rig.skin import skinned_meshes
from ..scene.set.world import read_world
from ..scene.space import read_array, read_matrices
from ..solvers.arrays import Array, norm, resample
from ..solvers.errors import FootworkError, about
from ..solvers.games.rooting import foot_names, from_home, root_path
from ..solvers.games.skeleton import GameSkeleton, hierarchy
from ..solvers.motion.model import Motion
from ..solvers.motion.track import Track, as_points
from ..solvers.riding.editing import ride_by_ride
from ..solvers.rig.channels import Channel
from ..solvers.rig.performance import Performance
from ..solvers.rotations import rotations_of, yaw
from ..solvers.soles import contacts_of
from ..take.results import Drafts
from ..take.rows import used_beats
from .common import current_scene, require_armature, walker
from .targets import FIRST_FRAME, Target

MAX_POSES = 3_000_000  # bones times frames
_SLICE = 100  # frames between redraws
_FRONT = Track(0j, -np.pi / 2)  # both formats take a character that faces -Y in Blender to face forward
_EVENTS = "footwork_clips"


@dataclass(frozen=True)
class Exported:
    path: Path
    clips: list[str]
    notes: list[str]

    @property
    def summary(self) -> str:
        return f'Wrote {len(self.clips)} clip{"s" * (len(self.clips) != 1)} to "{self.path.name}"'


@dataclass(frozen=True)
class _Clip:
    name: str
    frames: range
    action_id: int | None = None  # none for what the scene plays


def _matrices(track: Track, heights: Any = 0.0) -> Array:
    matrices = np.broadcast_to(np.eye(4), (*np.shape(track.headings), 4, 4)).copy()
    matrices[..., :3, :3], matrices[..., :3, 3] = yaw(track.headings), as_points(track.places)
    matrices[..., 2, 3] = heights
    return matrices


class _Export:
    """The rig as an engine gets it."""

    def __init__(self, target: Target) -> None:
        self.target = target
        rig = target.subject.find()[0]
        bones, keyer = rig.data.bones, target.keyer
        body = target.character.stance.rig
        holding = set(hung_meshes(*target.subject.find()).values())
        root = self.own_root = keyer.controls.root if keyer.controls.root in bones else ""
        wanted = [bone.name for bone in bones if (bone.use_deform or bone.name in holding) and bone.name != root]
        while not root or root in wanted:
            root = f"_{root}" if root else "root"
        parents = hierarchy({bone.name: bone.parent.name if bone.parent else "" for bone in bones}, wanted, body, root)
        names = list(parents)
        rows = [bones.find(name) for name in (self.own_root or names[1], *names[1:])]

        self.home = _matrices(target.stand, target.floor)
        world = keyer.placement.to_rest
        world[:3, 3] = keyer.placement.offset
        self.placing = _matrices(_FRONT) @ np.linalg.inv(self.home) @ world
        own_rests = read_matrices(bones, "matrix_local")[rows].astype(float)
        rests = self.placing @ own_rests
        rests[:, :3, :3] = rotations_of(rests)
        rests[:, :3, 0] *= np.sign(np.linalg.det(self.placing))  # a mirrored rig
        rests[0, :3, 3] = 0
        if not self.own_root:
            rests[0] = np.eye(4)
        self.from_own = np.linalg.inv(self.placing @ own_rests) @ rests
        lengths = np.maximum(read_array(bones, "length", ())[rows] * keyer.placement.scale, 0.05)
        self.skeleton = GameSkeleton(
            names, [names.index(each) if each else -1 for each in parents.values()], rests, lengths
        )

    def perform(self, clip: _Clip, share: float) -> Generator[float, Any, Performance]:
        rig, scene = self.target.subject.find()
        names = dict.fromkeys([*self.skeleton.names[1:], *self.target.character.stance.rig.names, self.own_root])
        recorder = Recorder(rig, scene, list(filter(None, names)))
        while len(recorder) < len(clip.frames):
            rig, scene = self.target.subject.find()
            with understudy(rig, scene) as actor:
                if clip.action_id is not None:
                    action = self._action(clip)
                    play_only(actor.double, action)
                    action_keys.assign(actor.double.animation_data, action, slot_for(rig, action))
                    actor.hold_parent(self.target.keyer.home.parent_space)
                    companions.set_values(actor.double, self.target.unkeyed)
                for frame in clip.frames[len(recorder) :][: None if bpy.app.background else _SLICE]:
                    recorder.add(actor.double, [], actor.at(frame))
            yield share
        return recorder.finish()

    @staticmethod
    def _action(clip: _Clip) -> Any:
        action = None if clip.action_id is None else find_again(bpy.data.actions, clip.action_id)
        if action is None and clip.action_id is not None:
            raise FootworkError(f'The action "{clip.name}" was deleted during the export; export again.')
        return action

    def _contacts_in_the_set(self, motion: Motion, frames: range) -> Array:
        """A foot that is down on a deck moves with that."""

        def found(seen: Motion, _: Any) -> Motion:
            return replace(seen, contacts=contacts_of(self.target.character, seen))

        world = read_world(self.target.subject.find()[1], frames[0], frames[-1])
        blank = np.zeros((len(motion), len(foot_names(self.target.character))), dtype=bool)
        return ride_by_ride(replace(motion, contacts=blank), frames[0], world, found).contacts

    def baked(self, clip: _Clip, performance: Performance) -> tuple[list[Channel], dict[str, Any]]:
        """Returns its channels, and what an engine is told of it. Actions play at the origin, a take in its place."""
        target, action = self.target, self._action(clip)
        character = target.character
        recording = Source(*target.subject.find(), character).recording(performance, target.rate)
        motion = character.whole_motion(recording.heads, recording.turns, target.rate)
        contacts = contacts_of(character, motion) if action else self._contacts_in_the_set(motion, clip.frames)
        track, heights = root_path(character, motion, contacts)
        made = GameClip.of(action) if action else None
        frame = np.eye(4)
        if action:
            frame = _matrices(_FRONT) @ np.linalg.inv(self.home)
            track, heights = from_home(character, target.stand.to(track)), heights - heights[0]
            if made:
                rows = np.linspace(0, len(made.travel) - 1, len(clip.frames))  # the animator may have retimed it
                travel = resample(made.travel, rows) * (character.leg, character.leg, 1) * (not made.in_place)
                track, heights = Track(travel[:, 0] + 1j * travel[:, 1], travel[:, 2]), 0 * heights
            track = _FRONT.then(track)
        bones = [performance.rows[name] for name in (self.skeleton.names[1], *self.skeleton.names[1:])]
        poses = frame @ performance.world[:, bones] @ self.from_own
        poses[:, 0] = _matrices(track.then(_FRONT.inverted()), heights) @ self.skeleton.rests[0]

        is_loop = bool(action and action.use_cyclic)
        events = game_clips.events_of(contacts, foot_names(character), is_loop)
        if action and (made or len(action.pose_markers)):
            events = sorted((marker.frame - clip.frames[0], marker.name) for marker in action.pose_markers)
        gone = character.leg * norm(made.travel[-1, :2]) if made else abs(track.places[-1] - track.places[0])
        facts = {
            "loop": is_loop,
            "speed": round(float(gone) * target.rate / (len(clip.frames) - 1), 4),
            "events": [{"time": round(row / target.rate, 4), "name": name} for row, name in events],
        }
        return self.skeleton.channels(poses), facts


def _left_out(rig: Any, scene: Any) -> list[str]:
    kept = {*skinned_meshes(rig, scene), *hung_meshes(rig, scene)}
    meshes = (obj for obj in scene.objects if obj.type == "MESH" and not obj.hide_render and obj not in kept)
    return [
        f'"{obj.name}" is left out; parent it to a bone, in place of its constraint.'
        for obj in meshes
        if any(getattr(each, "target", None) == rig for each in obj.constraints)
    ]


def _steps(export: _Export, clips: list[_Clip], path: Path, notes: list[str]) -> Steps:
    baked = {}
    for done, clip in enumerate(clips):
        performance = yield from export.perform(clip, 0.8 * done / len(clips))
        baked[clip.name] = export.baked(clip, performance)
    yield 0.8
    rig, scene = export.target.subject.find()
    with puppet(rig.name, scene) as copy:
        copy.add_bones(export.skeleton)
        copy.add_meshes(rig, scene, export.placing)
        for name, (channels, _) in baked.items():
            copy.add_clip(name, channels)
        copy.armature[_EVENTS] = json.dumps({name: facts for name, (_, facts) in baked.items()})
        copy.write(path)
    return Exported(path, list(baked), notes + _left_out(rig, scene))


def _take_clip(rig: Any, scene: Any) -> _Clip:
    """With no take, it is whatever the rig does in the scene's range."""
    beats = [beat for beat in used_beats(rig) if beat.frame_end > beat.frame_start]
    if not any(action_keys.players(rig)):
        raise FootworkError(f'"{rig.name}" has no animation; solve its take, or export its actions.')
    first, last = (beats[0].frame_start, beats[-1].frame_end) if beats else clock.played_range(scene)
    return _Clip("Take", range(first, max(last, first + 1) + 1))


def _moves(action: Any, rig: Any) -> bool:
    """An action of another skeleton may share a few names with this one."""
    slot = slot_for(rig, action)
    keyed = {path.rpartition(".")[0] for path in action_keys.paths_of(action, slot) if path.startswith("pose")}
    return bool(actions_for(rig, [action])) or 0 < len(keyed) == len(moved_bones(rig, action, slot))


def _range_of(action: Any, slot: Any) -> tuple[float, float]:
    """A loop's own range does not follow its keys when those are retimed."""
    made = GameClip.of(action)
    is_as_made = made and tuple(action.frame_range) == (FIRST_FRAME, FIRST_FRAME + len(made.travel) - 1)
    return action_keys.key_range(action, slot) if is_as_made else action_range(action, slot)


def _action_clips(rig: Any, chosen: Any) -> list[_Clip]:
    if chosen == "SET":
        found, cure = game_clips.clips_of(rig), "make a cycle or a locomotion set first"
    elif chosen == "ALL":
        others = [each for each in list[Any](bpy.data.actions) if not (stamps.is_stamped(each) or stamps.POSE in each)]
        own = game_clips.clips_of(rig)
        found = [each for each in others if (each in own or not GameClip.of(each)) and _moves(each, rig)]
        cure = "make a cycle, or retarget some clips"
    elif isinstance(chosen, list | tuple) and all(isinstance(each, bpy.types.Action) for each in chosen):
        found, cure = list(dict.fromkeys(chosen)), "choose some"
        if stranger := next((each for each in found if not _moves(each, rig)), None):
            raise FootworkError(f'"{stranger.name}" moves too few bones of "{rig.name}"; retarget it first.')
    else:
        raise FootworkError(f'{chosen!r} cannot be exported; give "TAKE", "SET", "ALL" or a list of actions.')
    if not found:
        raise FootworkError(f'"{rig.name}" has no actions to export; {cure}.')
    clips: dict[str, _Clip] = {}
    for action in found:
        first, last = map(round, _range_of(action, slot_for(rig, action)))
        clip = _Clip(game_clips.clip_name(action), range(first, max(last, first + 1) + 1), action.session_uid)
        while clip.name in clips:
            clip = replace(clip, name=action.name if action.name not in clips else f"{clip.name} 2")
        clips[clip.name] = clip
    return list(clips.values())


def export_job(rig: Any, path: str | Path, clips: Any = "TAKE") -> Job:
    """`export`, split up for running in the background."""
    require_armature(rig)
    scene = current_scene()
    path = Path(bpy.path.abspath(str(path))).resolve()
    if path.suffix.lower() not in FORMATS:
        raise FootworkError(f'"{path.name}" is of no format that can be exported; end it with .glb, .gltf or .fbx.')
    if path.is_dir() or not path.parent.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise FootworkError(f'"{path}" cannot be written; choose a file in a folder that you may write to.')
    if rig.data.pose_position == "REST":
        raise FootworkError(f'"{rig.name}" shows its rest position, so no clip would move; switch it to Pose Position.')
    notes = []
    if clips == "TAKE" and used_beats(rig) and (notes := game_clips.end_preview(rig)):
        Drafts(rig).commit(scene)
    chosen = [_take_clip(rig, scene)] if clips == "TAKE" else _action_clips(rig, clips)
    poses = sum(len(clip.frames) for clip in chosen) * sum(bone.use_deform for bone in rig.data.bones)
    if poses > MAX_POSES:
        raise FootworkError(f"Frames times bones come to {poses:,}, over {MAX_POSES:,}; export a part at a time.")
    if not poses:
        raise FootworkError(f'No bone of "{rig.name}" deforms; turn on Deform for those that move its skin.')
    walker(rig)
    with about(rig.name):
        return Job("Exporting", _steps(_Export(Target(rig, scene)), chosen, path, notes))


def export(rig: Any, path: str | Path, clips: Any = "TAKE") -> Exported:
    """Writes the skin, the deforming bones under one root, and named clips, as .glb, .gltf or .fbx.

    `clips` is "TAKE", "SET" for the cycles that were made for it, "ALL" for every action that moves it, or a list of
    actions.
    """
    return export_job(rig, path, clips).run()
