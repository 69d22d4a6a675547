"""GO: to a place, past whatever is in the way."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...solvers.beats.abreast import Abreast
from ...solvers.beats.creatures.go import CreatureGo
from ...solvers.beats.following import Following
from ...solvers.beats.go import Go
from ...solvers.beats.model import Place
from ...solvers.errors import FootworkError
from ...solvers.footprints.prints import Gait
from ..company import leader_of
from ..markers import places_of
from ..partners import place_in_use
from ..reading import Asked, Reading
from ..rows import characters_named_by, used_beats
from ..traces import trace_of

_CROWD = 6  # characters. Extras have manners and delays of their own


def read_waypoints(reading: Reading, beat: Any, frame: int) -> tuple[Place, ...]:
    """Those that have been deleted are passed over."""
    targets = (each.target for each in beat.waypoints if reading.is_in_scene(each.target))
    return tuple(reading.place(beat, target, "waypoint", frame) for target in targets)


def _twins_above(reading: Reading, beat: Any, frame: int) -> int:
    """How many characters above it set off on the same frame. Like them, it would keep step with them."""
    rank = reading.cast.rank_of(reading.rig)
    above = reading.cast.directed[:rank] if rank < _CROWD and not beat.delay else []
    index = place_in_use(beat) if above else 0
    solved = (used_beats(rig)[: reading.cast.seen_count(rig, reading.rig, index)] for rig in above)
    return sum(
        any(each.kind == "GO" and not each.delay and each.frame_start == frame for each in own) for own in solved
    )


def _abreast(reading: Reading, beat: Any, leader: Any, frame: int) -> Asked:
    other = leader.id_data
    if reading.measured.bare.plan:
        raise FootworkError(f'a creature cannot keep beside "{other.name}"; make that its Goal, and tick Follow.')
    own = _alone(reading, beat, frame) if beat.target else None
    request: Any = own and own.request()
    go = request and replace(request, waypoints=(), arrival=None, delay=0.0)
    if not (reading.is_in_scene(other) and (trace := trace_of(leader))):
        raise FootworkError(f'"{other.name}" has no solved Go to keep beside; solve it, or clear Beside.')
    lead = Place(other.name, trace.frames, np.column_stack([trace.hips, trace.course[:, 2]]), trace.headings)
    abreast = Abreast(other.name, lead, beat.gap, go, 1 + beat.variation)
    parts = (own.parts if own else {}) | {"its companion": (lead, beat.gap, beat.variation)}
    return Asked(parts=parts, request=lambda: abreast, opening=(lead,), kept={"places": places_of(beat)})


def _following(reading: Reading, beat: Any, frame: int) -> Asked:
    other = beat.target and (beat.target.find_armature() or beat.target)
    if other == beat.id_data:
        raise FootworkError("it cannot follow itself; choose another character as the Goal.")
    if other and any(each.follow and beat.id_data in characters_named_by(each) for each in used_beats(other)):
        raise FootworkError(f'it follows "{other.name}", which follows it in turn; let one of them lead.')
    own = _alone(reading, beat, frame)
    go: Any = own.request()
    if not go.goal.radius:
        raise FootworkError(f'"{beat.target.name}" is no character; choose one as the Goal, or untick Follow.')
    following = Following(go, beat.gap)
    return Asked(parts=own.parts | {"its gap": beat.gap}, request=lambda: following, opening=(), kept=own.kept)


def read(reading: Reading, beat: Any, frame: int) -> Asked:
    if beat.follow:
        return _following(reading, beat, frame)
    leader = leader_of(beat)
    return _abreast(reading, beat, leader, frame) if leader else _alone(reading, beat, frame)


def _alone(reading: Reading, beat: Any, frame: int) -> Asked:
    if beat.gait == "JUMP":
        raise FootworkError(f'beat "{beat.name}" cannot jump all the way; choose Walk or Run.')
    is_facing = reading.is_in_scene(beat.face_object)
    asked: dict[str, Any] = {
        "goal": reading.place(beat, beat.target, "goal", frame),
        "waypoints": read_waypoints(reading, beat, frame),
        "faces_as_goal": beat.face_target,
        "faces": reading.place(beat, beat.face_object, "", frame) if is_facing else None,
        "speed": beat.speed,
        "arrival": beat.arrival_frame if beat.use_arrival else None,
        "delay": beat.delay,
        "stops": beat.stop,
    }
    always_plans = beat.method == "PLANNER"
    variation = beat.variation + _twins_above(reading, beat, frame)
    foot = {"LEFT": 0, "RIGHT": 1}.get(beat.first_foot)
    is_creature = reading.measured.bare.plan is not None
    go = (
        CreatureGo(gait=beat.gait, **asked)
        if is_creature
        else Go(gait=Gait[beat.gait], always_plans=always_plans, variation=variation, first_foot=foot, **asked)
    )
    parts = {
        "its target": (go.goal, go.waypoints, go.faces),
        "its settings": (go.faces_as_goal, go.gait, go.speed, go.arrival, go.delay, go.stops, always_plans),
        "its variation": not is_creature and (variation, foot),
    }
    return Asked(
        parts=parts,
        request=lambda: go,
        opening=(go.goal, go.waypoints, go.gait, go.speed, go.delay, go.arrival),
        ignores_next=beat.stop,
        kept={"places": places_of(beat)},
    )
