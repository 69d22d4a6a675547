"""Footwork for scripts. Operators and the command line call the same functions.

Each takes an armature object of the current scene, sets it up if need be, and blocks until it is done. A request that
cannot be met raises `FootworkError` and changes nothing. Lengths that come from Blender are in its units, speeds in
metres per second.
"""

from ..solvers.errors import FootworkError
from ..take.calls import Bake
from .action_sets import retarget_all, retarget_all_job
from .baking import add_layer, bake_footprints, bake_job, keep_bake
from .blocking import edit_steps, mark_contact, plan_steps
from .characters import Thing, add_character, attire_of, count_as, load_preset, save_preset, setup_character
from .checking import check_motion, check_motion_job
from .clips import add_actions, add_actions_job, add_clips, add_clips_job, remove_clip, remove_stretch, split_stretch
from .crowds import scatter
from .cycles import make_cycle, make_cycle_job, make_locomotion_set, make_locomotion_set_job
from .directing import (
    add_put_down,
    bars_of,
    beat_to_fill,
    cover_beat,
    grab_bar,
    load_clip_job,
    mark_at_playhead,
    share_settings,
)
from .exporting import export, export_job
from .footprints import (
    add_path,
    clear_footprints,
    footprint_notes,
    footprints_from_animation,
    footprints_from_curve,
    restyle_footprints,
)
from .goals import GroundPicker, add_waypoint, place_goal, remove_waypoint
from .keying import key_pose
from .passes import (
    bake_pins,
    bake_pins_job,
    follow_through,
    follow_through_job,
    plant_feet,
    plant_feet_job,
    remove_bake,
    remove_bake_job,
    replay_physics,
    replay_physics_job,
    simulate,
    simulate_job,
    upper_body,
)
from .pins import add_pin, add_pins, edit_limits, remove_pin, take_hold
from .planning import pick_and_place, pick_and_place_job, plan, plan_job
from .polishing import fix_pose, mark_foot, mend, mend_job, merge
from .posing import Dragger, drag_joint, solve_pose
from .pushes import add_push, push_beat, remove_push
from .retargeting import retarget, retarget_job
from .routes import find_route, route_to_curve
from .sets import add_to_set
from .stepping import Placer, add_footprint, turn_on_spot
from .styles import take_style
from .takes import (
    add_beat,
    add_pass,
    choose_row,
    edit_poses,
    lift_edits,
    move_beat,
    remove_beat,
    remove_pass,
    send_keys_home,
    solve_again,
    solve_again_job,
    solve_take,
    solve_take_job,
    stale_reasons,
)
from .tasks import add_behaviour, add_carry, add_task
from .timing import land_on_frame, retime_footprints
from .treadmill import treadmill, treadmill_job
from .walking import walk_to, walk_to_footprints, walk_to_job

__all__ = [
    "Bake",
    "Dragger",
    "FootworkError",
    "GroundPicker",
    "Placer",
    "Thing",
    "add_actions",
    "add_actions_job",
    "add_beat",
    "add_behaviour",
    "add_carry",
    "add_character",
    "add_clips",
    "add_clips_job",
    "add_footprint",
    "add_layer",
    "add_pass",
    "add_path",
    "add_pin",
    "add_pins",
    "add_push",
    "add_put_down",
    "add_task",
    "add_to_set",
    "add_waypoint",
    "attire_of",
    "bake_footprints",
    "bake_job",
    "bake_pins",
    "bake_pins_job",
    "bars_of",
    "beat_to_fill",
    "check_motion",
    "check_motion_job",
    "choose_row",
    "clear_footprints",
    "count_as",
    "cover_beat",
    "drag_joint",
    "edit_limits",
    "edit_poses",
    "edit_steps",
    "export",
    "export_job",
    "find_route",
    "fix_pose",
    "follow_through",
    "follow_through_job",
    "footprint_notes",
    "footprints_from_animation",
    "footprints_from_curve",
    "grab_bar",
    "keep_bake",
    "key_pose",
    "land_on_frame",
    "lift_edits",
    "load_clip_job",
    "load_preset",
    "make_cycle",
    "make_cycle_job",
    "make_locomotion_set",
    "make_locomotion_set_job",
    "mark_at_playhead",
    "mark_contact",
    "mark_foot",
    "mend",
    "mend_job",
    "merge",
    "move_beat",
    "pick_and_place",
    "pick_and_place_job",
    "place_goal",
    "plan",
    "plan_job",
    "plan_steps",
    "plant_feet",
    "plant_feet_job",
    "push_beat",
    "remove_bake",
    "remove_bake_job",
    "remove_beat",
    "remove_clip",
    "remove_pass",
    "remove_pin",
    "remove_push",
    "remove_stretch",
    "remove_waypoint",
    "replay_physics",
    "replay_physics_job",
    "restyle_footprints",
    "retarget",
    "retarget_all",
    "retarget_all_job",
    "retarget_job",
    "retime_footprints",
    "route_to_curve",
    "save_preset",
    "scatter",
    "send_keys_home",
    "setup_character",
    "share_settings",
    "simulate",
    "simulate_job",
    "solve_again",
    "solve_again_job",
    "solve_pose",
    "solve_take",
    "solve_take_job",
    "split_stretch",
    "stale_reasons",
    "take_hold",
    "take_style",
    "treadmill",
    "treadmill_job",
    "turn_on_spot",
    "upper_body",
    "walk_to",
    "walk_to_footprints",
    "walk_to_job",
]
