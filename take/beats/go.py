"""GO: to a place, past whatever is in the way."""

from typing import Any

from ...solvers.beats.creatures.go import CreatureGo
from ...solvers.beats.go import Go
from ...solvers.beats.model import Place
from ...solvers.errors import FootworkError
from ...solvers.footprints.prints import Gait
from ..markers import places_of
from ..reading import Asked, Reading


def read_waypoints(reading: Reading, beat: Any, frame: int) -> tuple[Place, ...]:
    """Those that have been deleted are passed over."""
    targets = (each.target for each in beat.waypoints if reading.is_in_scene(each.target))
    return tuple(reading.place(beat, target, "waypoint", frame) for target in targets)


def read(reading: Reading, beat: Any, frame: int) -> Asked:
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
    is_creature = reading.measured.bare.plan is not None
    go = (
        CreatureGo(gait=beat.gait, **asked)
        if is_creature
        else Go(gait=Gait[beat.gait], always_plans=always_plans, **asked)
    )
    parts = {
        "its target": (go.goal, go.waypoints, go.faces),
        "its settings": (go.faces_as_goal, go.gait, go.speed, go.arrival, go.delay, go.stops, always_plans),
    }
    return Asked(
        parts=parts,
        request=lambda: go,
        opening=(go.goal, go.waypoints, go.gait, go.speed, go.delay, go.arrival),
        ignores_next=beat.stop,
        kept={"places": places_of(beat)},
    )
