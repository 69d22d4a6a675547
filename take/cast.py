"""The scene's characters: whose beats wait for whose, and where each is for the others to keep clear of."""

import itertools
from bisect import bisect
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from ..scene.set.doors import Hung, read_door
from ..scene.set.loose import loose_objects, read_loose
from ..scene.set.members import characters_in
from ..scene.set.places import read_bodies, read_place, read_sight
from ..scene.set.world import read_world
from ..scene.space import metres_per_unit, transform
from ..solvers.arrays import Array, norm
from ..solvers.beats.model import Place
from ..solvers.behaviour.traffic import extents_of
from ..solvers.motion.track import as_places
from ..solvers.world.model import Body, World
from .company import leader_of
from .movables import door_of
from .partners import HANDOVERS, last_to_have, other_side, place_in_use
from .records import Ledger
from .rows import characters_named_by, used_beats
from .traces import trace_of

_GIRTH = 0.35  # in legs: the radius of a standing body
_HEIGHT = 2.1  # in legs
_STARTS_ELSEWHERE = (
    "FOOTPRINTS",
    "CYCLE",
    "KEYS",
    "BLOCKING",
)  # as a first beat, these do not begin where the rig stands


class Cast:
    """It is good for one solve, or one look at what is stale."""

    def __init__(self, scene: Any) -> None:
        self.scene = scene
        self._named: dict[Any, list[list[Any]]] = {}
        self._waited: dict[tuple[Any, int], dict[Any, int]] = {}
        self.readings: dict[Any, Any] = {}  # by character: the newest `Reading` that has this cast
        self.proven: set[Any] = set()  # the kinds of skeleton that have been seen to follow their keys
        self._bodies: dict[Any, dict[int, Body | None]] = {}
        self._bystanders: dict[tuple[int, int], list[Body]] = {}
        self._worlds: dict[tuple[Any, ...], World] = {}
        self._doors: dict[tuple[Any, int], Hung] = {}
        self._loose: dict[tuple[Any, int], Hung] = {}

    def read_world(self, first: int, last: int, left_out: frozenset[Any]) -> World:
        if (key := (first, last, left_out)) not in self._worlds:
            self._worlds[key] = read_world(self.scene, first, last, left_out)
        return self._worlds[key]

    def read_loose(self, obj: Any, first: int) -> Hung:
        if (obj, first) not in self._loose:
            self._loose[obj, first] = read_loose(obj, self.scene, first)
        return self._loose[obj, first]

    @cached_property
    def loose(self) -> list[Any]:
        """A door that a beat opens stays on its hinge."""
        heavy = loose_objects(self.scene)
        return [obj for obj in heavy if obj not in self.doors]

    @cached_property
    def doors(self) -> list[Any]:
        """Those that any beat opens."""
        return list(dict.fromkeys(filter(None, (door_of(beat) for rig in self.directed for beat in used_beats(rig)))))

    @cached_property
    def items(self) -> dict[Any, set[Any]]:
        """By each character that has any: those that its beats name."""
        named = {rig: {beat.item for beat in used_beats(rig) if beat.item} for rig in self.directed}
        return {rig: own for rig, own in named.items() if own}

    def read_door(self, obj: Any, first: int) -> Hung:
        if (obj, first) not in self._doors:
            self._doors[obj, first] = read_door(obj, self.scene, first)
        return self._doors[obj, first]

    @cached_property
    def objects(self) -> set[Any]:
        return set(self.scene.objects)

    @cached_property
    def characters(self) -> list[Any]:
        return characters_in(self.scene)

    @cached_property
    def directed(self) -> list[Any]:
        """Those that have a take, from the top of the order down."""
        rigs = (obj for obj in self.scene.objects if obj.type == "ARMATURE" and used_beats(obj))
        return sorted(rigs, key=lambda rig: (rig.footwork.take.order, rig.footwork.take.uid))

    @cached_property
    def _ranks(self) -> dict[Any, int]:
        return {rig: rank for rank, rig in enumerate(self.directed)}

    def rank_of(self, rig: Any) -> int:
        """How many characters are above it."""
        return self._ranks.get(rig, len(self._ranks))

    def is_above(self, other: Any, rig: Any) -> bool:
        return self._ranks.get(other, np.inf) < self._ranks.get(rig, np.inf)

    def forget(self, rig: Any) -> None:
        """For a character whose beats have changed."""
        self._bodies.pop(rig, None)
        self._named.pop(rig, None)

    @cached_property
    def has_handovers(self) -> bool:
        return any(beat.kind in HANDOVERS for rig in self.directed for beat in used_beats(rig))

    @cached_property
    def _has_company(self) -> bool:
        return any(beat.companion for rig in self.directed for beat in used_beats(rig))

    def _names(self, rig: Any) -> list[list[Any]]:
        """For each beat, the characters that it goes to, faces or waits for."""
        if rig not in self._named:
            self._named[rig] = [[] if beat.kind in HANDOVERS else characters_named_by(beat) for beat in used_beats(rig)]
        return self._named[rig]

    def _waits(self, rig: Any, index: int) -> dict[Any, int]:
        """For each character that this beat waits for, how many of its beats it cannot do without."""
        if not (self.has_handovers or self._names(rig)[index] or self._has_company):
            return {}
        if (rig, index) not in self._waited:
            beats = used_beats(rig)
            found = self._waited.setdefault((rig, index), {})
            for other, count in _waits_of(beats[index], beats[index - 1] if index else None, self.has_handovers):
                if other in self._ranks and other != rig:
                    found[other] = max(count, found.get(other, 0))
        return self._waited[rig, index]

    def _before_it_waits(self, other: Any, rig: Any, index: int) -> int:
        """How many of the other's beats can do without this beat, through whatever chain of waits."""
        seen: set[tuple[Any, int]] = set()
        for at in range(len(self._names(other))):
            beats = [(other, at)]
            for beat in beats:
                earlier = {(each, row) for each, count in self._waits(*beat).items() for row in range(count)} - seen
                if (rig, index) in earlier:
                    return at
                seen |= earlier
                beats += earlier
        return len(self._names(other))

    def needs(self, rig: Any, index: int) -> dict[Any, int]:
        """For each character that this beat names or waits for, how many of its beats must be solved first."""
        found = dict(self._waits(rig, index))
        named = [other for other in self._names(rig)[index] if other in self._ranks]
        for other in named if named and used_beats(rig)[index].kind != "WAIT" else ():
            count = self._before_it_waits(other, rig, index)
            naming_back = [at for at, theirs in enumerate(self._names(other)) if rig in theirs]
            if naming_back and self.is_above(rig, other):  # of two that face each other, the upper one goes first
                count = min(count, naming_back[0])
            found[other] = max(count, found.get(other, 0))
        return found

    @cached_property
    def _turns(self) -> dict[Any, list[int]]:
        """For each beat, its place in one order of them all: from the top take down, each after those that it needs."""
        turns: dict[Any, list[int]] = {rig: [] for rig in self.directed}
        counter = itertools.count()

        def take_turns(rig: Any, count: int, waiting: tuple[Any, ...]) -> None:
            while len(turns[rig]) < count and rig not in waiting:  # a circle is the evaluator's to refuse
                for other, needed in self.needs(rig, len(turns[rig])).items():
                    take_turns(other, needed, (*waiting, rig))
                turns[rig].append(next(counter))

        for rig in self.directed:
            take_turns(rig, len(self._names(rig)), ())
        return turns

    def seen_count(self, other: Any, rig: Any, index: int) -> int:
        """How many of the other's beats this beat keeps clear of: those whose turn is before its own."""
        return bisect(self._turns.get(other, []), self._turn_of(rig, index))

    def _turn_of(self, rig: Any, index: int) -> float:
        own = self._turns.get(rig)
        return own[min(index, len(own) - 1)] if own else np.inf

    def bodies_for(self, rig: Any, index: int, first: int, last: int) -> list[Body]:
        turn = self._turn_of(rig, index)
        bodies = [self._body(other, bisect(turns, turn)) for other, turns in self._seen.items() if other != rig]
        if (first, last) not in self._bystanders:
            idle = [other for other in self.characters if other not in self._ranks and other != rig]
            self._bystanders[first, last] = read_bodies(self.scene, idle, first, last) if idle else []
        return [*self._bystanders[first, last], *filter(None, bodies)]

    @cached_property
    def _seen(self) -> dict[Any, list[int]]:
        """The turns of those that render."""
        shown = set(self.characters)
        return {rig: turns for rig, turns in self._turns.items() if rig in shown}

    def _body(self, rig: Any, count: int) -> Body | None:
        known = self._bodies.setdefault(rig, {})
        if count not in known:
            traces = [trace for beat in used_beats(rig)[:count] if (trace := trace_of(beat))]
            known[count] = _moving_body(rig, traces) if traces else self._waiting_body(rig)
        return known[count]

    def _waiting_body(self, rig: Any) -> Body | None:
        first = used_beats(rig)[0]
        if first.kind in _STARTS_ELSEWHERE or first.at_source or (stand := self._stand(rig)) is None:
            return None
        point, leg = stand
        points = point[None] if rig.footwork.bones.pelvis else self._at_home(rig, _deforming(rig))
        extents = extents_of(as_places(points)[None]) + _GIRTH * leg
        # It cannot make way if this is the whole of its motion, or if it waits there to be given something.
        stays = next((beat.kind for beat in used_beats(rig) if beat.kind != "WAIT"), "RECEIVE") == "RECEIVE"
        return Body(rig.name, np.zeros(1), extents.round(3), (point[2], point[2] + _HEIGHT * leg), has_set_off=stays)

    def home_of(self, rig: Any) -> Array | None:
        stand = self._stand(rig)
        return stand and stand[0]

    def _stand(self, rig: Any) -> tuple[Array, float] | None:
        """The ground under the hips of its rest pose at home, and the length of its legs."""
        names = [
            getattr(rig.footwork.bones, f"{side}_{part}") for part in ("thigh", "foot") for side in ("left", "right")
        ]
        if rig.footwork.is_set_up and not rig.footwork.bones.pelvis:  # a creature
            joints = self._at_home(rig, _deforming(rig))
            low, high = joints.min(axis=0), joints.max(axis=0)
            return np.r_[(low + high)[:2] / 2, low[2]].round(2), round(float(high[2] - low[2]) * 0.6, 2)
        if not all(name in rig.data.bones for name in names):
            return None
        joints = self._at_home(rig, names)
        point = np.r_[joints[:2, :2].mean(axis=0), joints[2:, 2].min()].round(2)
        return point, round(float(norm(joints[0] - joints[2])), 2)

    def _at_home(self, rig: Any, names: list[str]) -> Array:
        matrix = np.array(rig.matrix_world)
        if home := Ledger.of(rig).pose.get("location"):  # the object travels
            matrix[:3, 3] = home
        joints = transform(matrix, np.array([rig.data.bones[name].head_local for name in names]))
        return joints * metres_per_unit(self.scene)

    def place_of(self, obj: Any, name: str, rig: Any, index: int, frames: tuple[int, int]) -> Place:
        """As this beat of `rig` sees it. A character with a take is where that has it."""
        if obj not in self._ranks:
            return read_place(self.scene, obj, name, *frames)
        count = self.seen_count(obj, rig, index)
        traces = [trace for beat in used_beats(obj)[:count] if (trace := trace_of(beat))]
        if not traces:
            if (stand := self._stand(obj)) is None:
                return read_place(self.scene, obj, name, frames[0], frames[0])
            return Place(name, np.zeros(1), stand[0][None], np.zeros(1), _GIRTH * stand[1])
        frames_, rows = np.unique(np.concatenate([trace.frames for trace in traces]), return_index=True)
        points = np.vstack([np.column_stack([trace.hips, trace.course[:, 2]]) for trace in traces])
        headings = np.unwrap(np.concatenate([trace.headings for trace in traces]))
        return Place(name, frames_, points[rows], headings[rows], _GIRTH * traces[0].leg)

    def sight_of(self, obj: Any, frames: tuple[int, int]) -> tuple[Array, Array]:
        """Returns some frames, and on each the point to look at: an object's origin, or a character's face."""
        owner = obj.find_armature() or obj
        traces = [trace_of(beat) for beat in used_beats(owner)] if owner in self._ranks else []
        seen = [(trace.frames, trace.faces) for trace in traces if trace and trace.faces is not None]
        if not seen:
            return read_sight(self.scene, obj, *frames)
        times, rows = np.unique(np.concatenate([each for each, _ in seen]), return_index=True)
        return times, np.vstack([each for _, each in seen])[rows]


def _waits_of(beat: Any, before: Any, has_handovers: bool) -> Iterator[tuple[Any, int]]:
    """Yields characters, each with how many of its beats this one waits for."""
    for other in characters_named_by(beat) if beat.kind == "WAIT" else ():
        uids = [each.uid for each in used_beats(other)]
        yield other, uids.index(beat.until_uid) if beat.until_uid in uids else len(uids)
    if row := leader_of(beat):
        yield row.id_data, place_in_use(row) + 1
    if not has_handovers:
        return
    if (row := other_side(beat)) and row.use:
        yield row.id_data, place_in_use(row) + (row.kind == "GIVE")
    if before and (row := other_side(before)) and row.use:  # to know where the other is left standing
        yield row.id_data, place_in_use(row) + 1
    if (row := last_to_have(beat)) and row.kind == "PUT_DOWN":
        yield row.id_data, place_in_use(row) + 1


def _deforming(rig: Any) -> list[str]:
    return [bone.name for bone in rig.data.bones if bone.use_deform] or rig.data.bones.keys()


def _moving_body(rig: Any, traces: list[Any]) -> Body:
    frames, rows = np.unique(np.concatenate([trace.frames for trace in traces]), return_index=True)
    heights = np.array([trace.heights for trace in traces])
    extents = np.vstack([trace.extents for trace in traces])
    return Body(rig.name, frames, extents[rows], (float(heights.min()), float(heights.max())))
