"""The lives of a take's actions: making them, putting them on the rig, and letting go of them without loss."""

from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ..scene import clock
from ..scene.keys import actions, companions, nla, prop_tracks, props, stack, stamps
from ..scene.keys.stamps import POSE
from ..scene.rig.outside import outside_controls
from ..scene.settings.copying import alive, restore
from ..solvers.packing import digest
from ..solvers.rig.channels import Channel, is_outside
from . import gestures, layout
from .own_keys import OwnKeys
from .records import Ledger, Record, amend
from .rows import all_rows, is_beat, results_of, used_beats, used_passes
from .twos import set_steps

POINTERS = {"PINS": "pin_bake", "PLANT": "plant_bake", "OVERLAP": "overlap_bake", "PHYSICS": "physics_bake"}


@dataclass
class Drafts:
    """What has been made and replaced for one character, but is not yet on it. Until then its stack is as it was."""

    rig: Any
    made: list[tuple[Any, str]] = field(default_factory=list)  # with the name that each is to have
    retired: list[tuple[Any, bool]] = field(default_factory=list)  # with whether it must be kept in any case
    items: set[Any] = field(default_factory=set)  # that the take may have stopped moving
    has_changed: bool = False  # what plays is not as it was

    def new_action(self, name: str, channels: list[Channel], first: int, count: int, own: OwnKeys) -> Any:
        _remember_unkeyed(self.rig, {each.path for each in channels if not is_outside(each.path)}, own)
        action = actions.new_action(name, self.rig)
        companions.write(self.rig, action, channels, first, count)
        companions.keep_homes(self.rig, action)
        return self.adopt(action, name)

    def adopt(self, action: Any, name: str) -> Any:
        stamps.stamp(action)
        self.made.append((action, name))
        return action

    def retire(self, owner: Any, name: str, must_keep: bool = False) -> None:
        """Takes the action out of this pointer of a row."""
        if action := getattr(owner, name):
            self.retired.append((action, must_keep))
            setattr(owner, name, None)

    def retire_carried(self, beat: Any, must_keep: bool = False) -> None:
        for row in beat.carried:
            self.retire(row, "result", must_keep)
            self.items.add(row.item)
        beat.carried.clear()

    def retire_all(self, row: Any) -> None:
        must_keep = Record.of(row).is_migrated
        self.retire(row, "result", must_keep)
        if hasattr(row, "link"):
            self.retire(row, "link")
            self.retire(row, "edits", must_keep=True)
        self.retire_carried(row, must_keep)

    def discard(self) -> None:
        for action in (action for action, _ in self.made if alive(action)):
            companions.remove(action)
        self.made.clear()
        self.retired.clear()

    def own_keys(self) -> OwnKeys:
        """What has been replaced may still be playing, and is not the animator's."""
        return OwnKeys(self.rig, [action for action, _ in self.retired if alive(action)])

    def commit(self, scene: Any, as_strips: bool = False) -> list[str]:
        """Makes the rig and its items play the take as its rows now have it. Returns notes."""
        rig = self.rig
        _end_loan(rig)
        # While they still play, what is known of their keys need not be read again.
        retired = [(action, must_keep, _changes(action)) for action, must_keep in self.retired if alive(action)]
        own = self.own_keys()
        has_changed = bool(self.made or self.retired)
        if has_changed:
            _forget_unkeyed(rig)
        pose, old_pose = _pose_action(rig, own)
        wanted = layout.lay_out(rig, own, pose)
        wanted = wanted if as_strips or rig.footwork.on_twos else layout.with_top_active(wanted, rig, own)
        ours = own.results | {pose, old_pose} - {None}
        if not stack.is_arranged(rig, wanted, ours):
            _arrange(rig, wanted, ours)
            has_changed = True
        _note_strips(rig)
        gestures.note_shifts(rig)
        _arrange_items(rig, scene, self.items)
        has_changed |= _step(rig)
        _point_at_results(rig)
        notes = [note for each in retired if (note := _let_go(*each))]
        if old_pose and not old_pose.users:
            bpy.data.actions.remove(old_pose)
        for action, name in (each for each in self.made if alive(each[0])):
            action.name = name
            stamps.amend(action, name=action.name)
            for obj, companion in list(companions.players(rig, action))[1:]:
                companion.name = f"{name} {obj.name}"
        if self.made:
            _list_behaviours(rig)
            clock.cover(scene, max((Record.of(beat).end for beat in used_beats(rig)), default=0))
        for action in (action for action, _ in self.made if alive(action)):
            stamps.vouch_for(action)
        self.made.clear()
        self.retired.clear()
        self.has_changed |= has_changed
        return notes + _hidden(rig)


def _step(rig: Any) -> bool:
    """What it carries is held with it."""
    owners = rig, *outside_controls(rig).values()
    strips = [strip for obj in owners for strip in nla.strips_of(obj.animation_data) if stack.id_of(strip)]
    for item in {own.item for row in all_rows(rig) for own in row.carried if own.item and own.item.animation_data}:
        track = prop_tracks.track_named(item, prop_tracks.TAKE_TRACK + rig.footwork.take.uid)
        strips += track.strips if track else []
    return set_steps(strips, rig.footwork.on_twos)


def _end_loan(rig: Any) -> None:
    """An action that Edit Poses has made active is taken off again."""
    ledger = Ledger.of(rig)
    data = rig.animation_data
    if ledger.lent:
        if data and data.action and data.action.name == ledger.lent:
            stack.take_back(data)
        ledger.lent = ""
        ledger.save(rig)


def _list_behaviours(rig: Any) -> None:
    """What the character does when, in `plan.planned`."""
    rows: list[dict[str, Any]] = []
    for record in map(Record.of, used_beats(rig)):
        for name, frame in (each for each in record.behaviours if each[1] < record.end):
            if rows and rows[-1]["frame_end"] >= frame:
                rows[-1]["frame_end"] = frame
            if not rows or (rows[-1]["name"], rows[-1]["frame_end"]) != (name, frame):
                rows.append({"name": name, "frame_start": frame})
            rows[-1]["frame_end"] = record.end
    restore(rig.footwork.plan, {"planned": rows})


def _arrange(rig: Any, wanted: stack.Layout, ours: set[Any]) -> None:
    ledger = Ledger.of(rig)
    if pushed := stack.arrange(rig, wanted, ours):
        ledger.pushed = pushed.name
        ledger.save(rig)
        for strip in nla.strips_of(rig.animation_data):
            if strip.action == pushed and not stack.id_of(strip):
                gestures.follow(strip)
    elif not wanted:
        nla.lift(rig.animation_data, bpy.data.actions.get(ledger.pushed))


def _remember_unkeyed(rig: Any, paths: set[str], own: OwnKeys) -> None:
    """Keys overwrite a channel's value, so what it was is kept, for the first beat to start from."""
    ledger = Ledger.of(rig)
    animated = own.paths_of(own.players)
    for path in sorted(paths - ledger.pose.keys()):
        if (rest := actions.rest_value(path)) is not None:
            ledger.pose[path] = rest if path in animated else actions.value_at(rig, path) or rest
    ledger.save(rig)


def _forget_unkeyed(rig: Any) -> None:
    """A channel that no result keys any longer gets its value back."""
    ledger = Ledger.of(rig)
    keyed = {path for action in results_of(rig) for path in actions.paths_of(action)}
    for path in ledger.pose.keys() - keyed:
        actions.set_value(rig, path, ledger.pose.pop(path))
    ledger.save(rig)


def pose_action(rig: Any) -> Any:
    return next(
        (strip.action for strip in nla.strips_of(rig.animation_data) if strip.action and POSE in strip.action), None
    )


def _pose_action(rig: Any, own: OwnKeys) -> tuple[Any, Any]:
    """Where no strip plays, the NLA resets a channel, so a posed bone needs a strip. Also returns the one replaced."""
    animated = own.paths_of(own.solid)
    pose = Ledger.of(rig).pose
    posed = {path: each for path, each in pose.items() if path not in animated and not actions.is_at_rest(path, each)}
    old = pose_action(rig)
    if not posed or (old and old[POSE] == digest(posed)):
        return (old, None) if posed else (None, old)
    action = actions.new_action(f"{rig.name} Unkeyed Pose", rig)
    actions.write_channels(action, [Channel(path, "Pose", np.array([each])) for path, each in posed.items()], 1, 2)
    action[POSE] = digest(posed)
    return action, old


def placement_of(strip: Any) -> list[float]:
    frames = strip.frame_start, strip.frame_end, strip.action_frame_start, strip.action_frame_end
    return [round(each, 2) for each in frames]


def _note_strips(rig: Any) -> None:
    """So that a later change to one is known for the animator's."""
    strips = {stack.id_of(strip): strip for strip in nla.strips_of(rig.animation_data)}
    for row in all_rows(rig):
        amend(row, placed=placement_of(strips[row.uid]) if row.uid in strips else [])


def _arrange_items(rig: Any, scene: Any, dropped: set[Any]) -> None:
    strips: dict[Any, list[props.Strip]] = {item: [] for item in dropped if alive(item)}
    used = {row.uid for row in (*used_beats(rig), *used_passes(rig))}
    moves = []
    for row in (row for row in all_rows(rig) if row.carried):
        record = Record.of(row)
        for own, (first, last) in zip(row.carried, record.carried, strict=False):
            if own.item and own.result and not record.is_migrated:
                strips.setdefault(own.item, [])
                is_knock = not is_beat(row) or row.kind == "FALL"
                moves += [(first, last if is_knock else min(last, record.end), is_knock, own)] * (row.uid in used)
    rolling = set()  # the actions of knocks, which give way to whatever takes the thing next
    for first, last, is_knock, own in sorted(moves, key=lambda move: move[0]):
        earlier = strips[own.item]
        if earlier and earlier[-1][0] in rolling and first < earlier[-1][2]:
            action, start, _ = earlier.pop()
            earlier += [(action, start, first)] * (start < first)
        first = max([first, *(end for _, _, end in earlier)])
        earlier += [(own.result, first, last)] * (first < last)
        rolling |= {own.result} if is_knock else set()
    track = prop_tracks.TAKE_TRACK + rig.footwork.take.uid
    for obj in (obj for obj in scene.objects if obj.animation_data and prop_tracks.track_named(obj, track)):
        strips.setdefault(obj, [])  # a duplicate has the strips of its original
    for item, own in strips.items():
        if own or prop_tracks.take_tracks(item):
            props.arrange_prop(item, rig.footwork.take.uid, own, scene)
    dropped.clear()


def _point_at_results(rig: Any) -> None:
    """The character's `bake` and its like are the results of the last rows of their kinds."""
    settings = rig.footwork
    pointers = dict.fromkeys(("bake", *POINTERS.values()))
    rows = [*settings.beats, *sorted(settings.passes, key=lambda row: row.is_current)]
    for row in (row for row in rows if row.use and row.result):
        pointers[POINTERS.get(row.kind, "bake")] = row.result
    if (newest := Ledger.of(rig).newest) and (beat := next((b for b in settings.beats if b.uid == newest), None)):
        pointers["bake"] = beat.result or pointers["bake"]
    restore(settings, pointers)


def _changes(action: Any) -> stamps.Changes | None:
    return stamps.changes_to(action) if stamps.is_stamped(action) else None


def _let_go(action: Any, must_keep: bool, changes: stamps.Changes | None) -> str:
    """Deletes it only if it is still all Footwork's. Returns a note if it has been kept for its edits."""
    if alive(action) is None:
        return ""
    is_edited = bool(changes and (changes.is_edited or changes.added_paths))
    if not (must_keep or is_edited or action.users or (changes and changes.is_renamed)):
        companions.remove(action)
        return ""
    if action.users > action.use_fake_user and not is_edited:
        return ""
    stamps.disown(action)
    if not (action.users or (changes and changes.is_renamed)):
        action.name += " Edited" if is_edited else " Before"
    action.use_fake_user = True
    if is_edited:
        return f'You had changed its keys, so they are kept in the action "{action.name}".'
    return f'The keys that it had are kept in the action "{action.name}".'


def _hidden(rig: Any) -> list[str]:
    """Says what keeps the take from being seen."""
    data = rig.animation_data
    for track in data.nla_tracks if data else ():
        for strip in (strip for strip in track.strips if stack.id_of(strip)):
            if track.mute or strip.mute:
                what = f'track "{track.name}"' if track.mute else f'strip "{strip.name}"'
                return [f"The NLA {what} is muted, and hides the take; turn it on in the NLA editor."]
    if data and data.action in results_of(rig) and (nla.is_layer(data) or data.action_influence < 1):
        return [f'"{data.action.name}" plays only in part; set its blending to Replace and its influence to 1.']
    return []
