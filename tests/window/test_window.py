import numpy as np
import pytest
from support.tools import TOOLS

pytestmark = pytest.mark.window


def count(image, colour):
    return (np.abs(np.asarray(image.convert("RGB"), dtype=int) - colour).max(axis=-1) < 30).sum()


def test_a_take_is_clicked_together_and_shows_what_is_stale_or_has_failed(in_window):
    shots = in_window("takes.build_a_take")
    solved, stale, failed = (51, 107, 77), (158, 97, 26), (179, 33, 28)
    bars = {name: shot.crop((0, 838, 1230, 864)) for name, shot in shots.items()}
    assert count(bars["take"], solved) > 3000 and count(bars["take"], stale) < 100 < count(bars["stale"], stale)
    assert count(bars["failed"], failed) > 300 > count(bars["stale"], failed)
    assert count(shots["take"], (122, 204, 122)) > 300, "no route"


@pytest.mark.parametrize("height", ["default", "tall"])
def test_bars_are_dragged_in_one_undo_step_and_the_timeline_still_scrubs(in_window, height):
    in_window("takes.drag_bars", height)


def test_a_loop_is_made_and_exported_and_a_pose_is_fixed(in_window):
    in_window("games.loop_and_fix")


def test_drawing_twenty_beats_reads_none_of_them_again(in_window):
    in_window("takes.draw_a_long_take")


def test_check_motion_finds_a_table_that_solve_then_goes_round(in_window):
    in_window("takes.set_up_and_check")


def test_esc_stops_a_solve_and_keeps_the_beats_before(in_window):
    shot = in_window("takes.stop_a_solve")["solving"]
    assert 20 < count(shot.crop((960, 294, 1205, 324)), (71, 114, 179)) < 4000, "no progress bar"


def test_the_sidebar_fits_the_window_for_every_kind_of_beat(in_window):
    in_window("takes.fit_the_window")


def test_three_clicks_give_a_walk_and_three_undos_take_it_back(in_window):
    shots = in_window("footprints.first_walk")
    assert count(shots["first_walk"], (255, 217, 51)) + count(shots["first_walk"], (255, 237, 124)) > 300, "no path"


def test_prints_are_clicked_moved_and_retimed(in_window):
    shots = in_window("footprints.click_and_edit")
    assert count(shots["impossible_step"], (255, 31, 26)) > 300 > count(shots["timing"], (255, 31, 26))


def test_a_hound_is_added_and_its_prints_are_clicked_and_moved(in_window):
    shots = in_window("creatures.click_prints")
    assert count(shots["hound_out_of_reach"], (255, 31, 26)) > 100 > count(shots["hound"], (255, 31, 26))


def test_a_bake_survives_esc_deletion_and_another_file(in_window):
    in_window("footprints.interrupt_a_bake")


def test_one_click_bakes_a_moved_print_under_the_walk_that_follows_it(in_window):
    in_window("footprints.bake_with_what_follows")


def test_japanese_and_spanish_give_the_same_keys(in_window):
    in_window("footprints.other_languages", *TOOLS)


def test_a_drag_holds_its_pins_locks_an_axis_cancels_keys_and_undoes(in_window):
    shots = in_window("posing.drag_with_pins")
    assert count(shots["drag"], (51, 230, 89)) > 200, "no pins"


def test_a_pin_out_of_reach_turns_red_and_limits_are_drawn(in_window):
    shots = in_window("posing.reach_too_far")
    assert count(shots["out_of_reach"], (255, 31, 26)) > 150 > count(shots["within_reach"], (255, 31, 26))
    assert count(shots["limits"], (77, 191, 255)) > count(shots["out_of_reach"], (77, 191, 255)) + 150


def test_a_click_and_a_drag_give_a_walk_whose_route_is_drawn_and_two_undos_take_it_back(in_window):
    shots = in_window("walking.click_a_goal")
    assert count(shots["route"], (255, 140, 26)) > 300 and count(shots["route"], (26, 102, 230)) > 100
    assert count(shots["goal_in_sofa"], (255, 31, 26)) > 60 > count(shots["route"], (255, 31, 26))


def test_a_folder_is_added_in_the_background_as_one_undo_step(in_window):
    in_window("walking.add_a_folder")


def test_a_plan_is_drawn_in_colours_and_a_dead_end_in_red(in_window):
    shots = in_window("directing.plan_a_way")
    assert min(count(shots["plan"], colour) for colour in ((122, 204, 122), (92, 181, 235), (140, 89, 217))) > 150
    assert count(shots["no_plan"], (255, 31, 26)) > 150 > count(shots["plan"], (255, 31, 26))


def test_a_fall_and_a_loose_box_are_clicked_together(in_window):
    in_window("simulating.shove_into_a_box")


def test_physics_shows_its_progress_a_ghost_and_the_body_and_esc_ends_its_workers(in_window):
    shots = in_window("simulating.make_physical")
    mint = [
        np.asarray(shots[name].convert("RGB"), dtype=int)[..., [1, 0]] @ (1, -1) > 70 for name in ("body", "physics")
    ]
    assert mint[0].sum() > mint[1].sum() + 2000


def test_a_gown_is_listed_and_made_solid_with_a_click(in_window):
    in_window("attire.correct_a_gown")


def test_the_controls_are_listed_and_one_is_switched_off_with_a_click(in_window):
    in_window("controls.switch_off_the_root")


def test_a_door_a_ledge_and_a_seat_are_added_from_the_menu_and_solved_in_one_undo_step(in_window):
    in_window("acting.come_in_climb_and_sit")
