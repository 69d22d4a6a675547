"""Turning many clips into named actions, outside the take."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..scene.clip_files import MAX_FILES, files_in, read_file
from ..scene.jobs import Job, Steps, Work
from ..scene.keys import companions, nla, stamps
from ..scene.lookup import find_again
from ..scene.rig import characters
from ..scene.rig.recordings import Source, actions_for, moved_bones, slot_for
from ..solvers.creatures import keying as creature_keying
from ..solvers.errors import FootworkError, about, notes_about
from ..solvers.processes.resident import Resident
from ..solvers.retarget.keying import key_recording
from ..solvers.retarget.recording import Recording
from ..solvers.rig.keyer import Keys
from .common import Subject, current_scene, require_armature, walker
from .targets import MADE, Target, hold_alike

_WORTH_A_WORKER = 8  # sources: with fewer, starting one takes longer than it saves
_PATIENCE = 0.02  # seconds for which the worker is waited for before Blender may draw

Reader = Callable[[], dict[str, Recording]]


@dataclass(frozen=True)
class Retargeted:
    actions: list[Any]
    notes: list[str]  # a sentence for each file or action that was left out, and any on what was made
    left_out: int


def _file_clips(path: Path, as_creature: bool) -> dict[str, Recording]:
    """The animations of a file with several go by their own names."""
    found = read_file(path, as_creature=as_creature)
    if path.suffix.lower() == ".bvh":
        return found
    return {name.removeprefix(f"{path.stem}: "): recording for name, recording in found.items()}


def _owner_of(action: Any, rig: Any, scene: Any) -> Any:
    """Returns the armature that has the action, or else the one that it moves most of, or None."""

    def claim(obj: Any) -> tuple[bool, int, bool]:
        data = obj.animation_data
        has_it = bool(data) and any(user.action == action for user in (data, *nla.strips_of(data)))
        return has_it, len(moved_bones(obj, action, slot_for(obj, action))), obj != rig

    owners = [obj for obj in scene.objects if obj.type == "ARMATURE" and actions_for(obj, [action])]
    return max(owners, key=claim, default=None)


class _Readers:
    """A name and a reader for each source. Nothing is read until its turn, so memory does not grow with them."""

    def __init__(self, rig: Any, scene: Any, source_rate: float, for_creature: bool) -> None:
        self.for_creature = for_creature
        self.rig = rig
        self.scene = scene
        self.source_rate = source_rate
        self.found: list[tuple[str, Reader]] = []
        self.notes: list[str] = []
        self._sources: dict[int, Source] = {}

    def add(self, source: Any, armature: Any) -> None:
        try:
            if isinstance(source, str | Path):
                self._add_path(Path(bpy.path.abspath(str(source))))
            elif isinstance(source, bpy.types.Action):
                self._add_action(source, armature or _owner_of(source, self.rig, self.scene))
            elif isinstance(source, bpy.types.Object):
                self._add_armature(source)
            else:
                raise FootworkError(f"{source!r} is no clip; give paths of files or folders, actions or armatures.")
        except FootworkError as error:
            self.notes.append(str(error))

    def _add_path(self, path: Path) -> None:
        self.found += [
            (file.name, partial(_file_clips, file, self.for_creature))
            for file in (files_in(path) if path.is_dir() else [path])
        ]

    def _add_armature(self, armature: Any) -> None:
        everything: Any = bpy.data.actions
        own = [each for each in everything if not (stamps.is_stamped(each) or stamps.POSE in each or MADE in each)]
        found = [each for each in actions_for(armature, own) if self._may_be_of(each, armature)]
        if not found:
            raise FootworkError(f'No action moves four or more bones of "{armature.name}"; choose another armature.')
        for action in found:
            self._add_action(action, armature)

    def _may_be_of(self, action: Any, armature: Any) -> bool:
        """It is not if it moves more bones of another armature."""
        counts = [
            len(moved_bones(obj, action, slot_for(obj, action)))
            for obj in (armature, _owner_of(action, self.rig, self.scene) or armature)
        ]
        return counts[0] >= counts[1]

    def _add_action(self, action: Any, armature: Any) -> None:
        if armature is None or not actions_for(armature, [action]):
            raise FootworkError(
                f'In "{action.name}", too few bones of any armature move; bring in the one that it was made on.'
            )
        reader = partial(self._read_action, action.session_uid, Subject(armature, self.scene))
        self.found.append((action.name, reader))

    def _read_action(self, uid: int, owner: Subject) -> dict[str, Recording]:
        action = find_again(bpy.data.actions, uid)
        if action is None:
            raise FootworkError("there is nothing any more, since it was deleted; choose another action.")
        armature, scene = owner.find()
        if armature.session_uid not in self._sources:
            self._sources[armature.session_uid] = Source(armature, scene, as_creature=self.for_creature)
        return {action.name: self._sources[armature.session_uid].read(armature, scene, action, self.source_rate)}


@dataclass(frozen=True)
class _Turn:
    """One clip of the batch, or a source that gives none."""

    name: str
    label: str  # what a note calls it
    work: Work | FootworkError


def _work(target: Target, recording: Recording, keep_timing: bool) -> Work:
    arguments = recording, target.character, target.keyer, target.stand, target.floor, target.rate, keep_timing
    return Work(creature_keying.key_recording if target.character.plan else key_recording, arguments)


def _turns(target: Target, readers: _Readers, keep_timing: bool) -> Iterator[_Turn]:
    count = len(readers.found)
    for done, (source, read) in enumerate(readers.found):
        target.subject.find()
        try:
            recordings = read()
        except FootworkError as error:
            yield _Turn(source, source, error)
            continue
        shares = ((done + np.linspace(0, 1, len(recordings) + 1)) / count).tolist()
        for name, (start, end) in zip(list(recordings), pairwise(shares), strict=True):
            work = replace(_work(target, recordings.pop(name), keep_timing), start=start, end=end)
            yield _Turn(name, source if len(shares) == 2 else f"{source}: {name}", work)


class _Batch:
    """What has been made so far."""

    def __init__(self, target: Target, notes: list[str]) -> None:
        self.target = target
        self.notes = notes
        self.mended: list[str] = []
        self.share = 0.0
        self.paths: dict[str, str] = {}  # the group of each channel that any action has
        self._made: list[int] = []

    def actions(self) -> list[Any]:
        by_id = {action.session_uid: action for action in bpy.data.actions}
        return [by_id[uid] for uid in self._made if uid in by_id]

    def add(self, turn: _Turn, outcome: Keys | FootworkError) -> Steps:
        if isinstance(turn.work, Work):
            self.share = turn.work.end
        try:
            with about(turn.label):
                if isinstance(outcome, FootworkError):
                    raise outcome
                keys = yield from self.target.checked(outcome, self.share)
        except FootworkError as error:
            self.notes.append(str(error))
        else:
            self._made.append(self.target.new_action(turn.name, keys).session_uid)
            self.mended += notes_about(turn.label, keys.aim.notes)
            self.paths |= {channel.path: channel.group for channel in keys.channels}
        yield self.share


def _one_by_one(batch: _Batch, turns: Iterator[_Turn]) -> Steps:
    for turn in turns:
        try:
            outcome = (yield turn.work) if isinstance(turn.work, Work) else turn.work
        except FootworkError as error:
            outcome = error
        yield from batch.add(turn, outcome)


def _overlapped(batch: _Batch, turns: Iterator[_Turn]) -> Steps:
    """A worker solves each clip while Blender keys the one before it and imports the next."""
    with closing(Resident()) as worker:
        solving: _Turn | None = None
        for turn in chain(turns, [None]):
            solved = solving
            while worker.is_busy and not worker.wait(_PATIENCE):
                yield batch.share
            outcome = solved and solved.work
            if worker.is_busy:
                try:
                    outcome = worker.answer()
                except FootworkError as error:
                    if not worker.is_usable:
                        raise
                    outcome = error
            solving = turn
            if turn and isinstance(turn.work, Work):
                worker.call(turn.work.function, turn.work.arguments)
            if solved:
                assert isinstance(outcome, Keys | FootworkError)
                yield from batch.add(solved, outcome)


def _steps(target: Target, readers: _Readers, keep_timing: bool) -> Steps:
    batch = _Batch(target, readers.notes)
    try:
        yield 0.0
        solve = _overlapped if len(readers.found) >= _WORTH_A_WORKER else _one_by_one
        yield from solve(batch, _turns(target, readers, keep_timing))
        rig = target.subject.find()[0]
        if not batch.paths:
            raise FootworkError(batch.notes[0])
        left_out = len(batch.notes)
        if companions.companions_of(batch.actions()[0]):
            batch.notes.append(
                f'The Empties of "{rig.name}" have actions of their own; use a Keys beat to play a clip with those.'
            )
        hold_alike(batch.actions(), batch.paths)
        if not rig.library:
            characters.remember(rig, target.character)
    except BaseException:
        for action in batch.actions():
            companions.remove(action)
        raise
    return Retargeted(batch.actions(), batch.notes + batch.mended, left_out)


def retarget_all_job(
    rig: Any, sources: Any, keep_timing: bool = False, armature: Any = None, source_rate: float = 0.0
) -> Job:
    """`retarget_all`, split up for running in the background."""
    require_armature(rig)
    scene = current_scene()
    if not 0 <= source_rate <= 1000:
        raise FootworkError(
            f"The source rate is {source_rate}; give up to 1,000 frames a second, or 0 for the scene's."
        )
    readers = _Readers(rig, scene, source_rate, walker(rig).plan is not None)
    for source in sources if isinstance(sources, Iterable) and not isinstance(sources, str) else [sources]:
        readers.add(source, armature)
    if not readers.found:
        raise FootworkError(next(iter(readers.notes), "No clips are given; choose files, a folder or actions."))
    if len(readers.found) > MAX_FILES:
        raise FootworkError(f"There are over {MAX_FILES:,} clips; retarget them a part at a time.")
    with about(rig.name):
        target = Target(rig, scene)
    return Job("Retargeting clips", _steps(target, readers, keep_timing))


def retarget_all(
    rig: Any, sources: Any, keep_timing: bool = False, armature: Any = None, source_rate: float = 0.0
) -> Retargeted:
    """Makes a named action for each clip of these files, folders, actions and armatures, and puts none on the rig.

    An action is read on `armature`, or else on the armature of the scene that it fits best. `source_rate` is the
    frames per second that actions were keyed at, where 0 is the scene's.
    """
    return retarget_all_job(rig, sources, keep_timing, armature, source_rate).run()
