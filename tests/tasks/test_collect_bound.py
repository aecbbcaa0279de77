"""The upper bound on a collect mission, and the expected pieces by which it is compared."""

import numpy as np
import pytest
from PIL import Image

import robot_ql
from robot_ql.experiments.expected_pieces import rubbish_map
from robot_ql.experiments.mission_search import MissionSearch
from robot_ql.experiments.survey import DOCKED, START, survey

COLLECT = robot_ql.Recipe(task="collect")
FLAT = """
charger: {at: [0.3, 1.2], facing_deg: 180}
robot: {battery_minutes: 2.2}
simulation: {rubbish: {a: 10, b: 5, c: 120, d: 30}, doors_open: {a-d: 0.5}}
"""


def best_by_trying_every_mission(legs, energy, shut):
    """Every order of sweeps and every route between them that repeats no place, scored by the floor under its legs."""

    def onward(place, left, cells, swept, been, may_sweep):
        if left < 0 or legs.places[place].door in shut:
            return 0.0
        if place == DOCKED:
            return legs.cell_means[cells].sum()
        room = legs.places[place].room
        steps = [
            (leg, swept, been | {room}, may_sweep)
            for leg in legs.crossings
            if leg.source == place and (leg.target == DOCKED or legs.places[leg.target].room not in been)
        ]
        for stops in legs.sweeps if may_sweep and room not in swept else []:
            if stops[0].source == place:
                steps += [(leg, swept | {room}, set(), leg is stops[-1]) for leg in stops]
        best = 0.0
        for leg, *state in steps:
            if leg.energy <= left:
                more = cells.copy()
                more[leg.cells] = True
                best = max(best, onward(leg.target, left - leg.energy, more, *state))
        return best

    return onward(START, energy, np.zeros(len(legs.cell_means), dtype=bool), set(), set(), True)


def test_no_mission_beats_the_search_and_the_best_comes_close(ring):
    world = robot_ql.load_world(ring(FLAT))
    legs, found = survey(world), []
    for energy, shut in ((0.6, ()), (0.85, ()), (0.85, (world.plan.door_number("a-d", ""),))):
        best, tried = MissionSearch(legs, energy).best(shut), best_by_trying_every_mission(legs, energy, shut)
        assert tried - 0.01 <= best.pieces < 1.1 * tried
        assert legs.cell_means[best.cells].sum() == pytest.approx(best.pieces, rel=1e-4)
        found.append(best.pieces)
    assert found[0] < found[1] > found[2]
    assert MissionSearch(legs, 0.001).best().sweeps == {}


def test_eval_prints_stores_and_draws_the_bound_above_every_policy(cli, ring, tmp_path):
    table, png = tmp_path / "table.npz", tmp_path / "eval.png"
    cli("train", ring(FLAT), "-o", table, "--task", "collect", "--trips", 6, "--seed", 1)
    policies = cli("eval", table, "--trips", 4, "--against", "bound,greedy", "--png", png, "--json").json["policies"]
    bound = policies.pop("bound")
    for figures in policies.values():
        assert 0.7 < figures["mean_expected_pieces"] / bound["mean_expected_pieces"] < 1
    for figures in (bound, *policies.values()):
        assert figures["mean_pieces"] == pytest.approx(figures["mean_expected_pieces"], rel=0.15)
    assert bound["learned_minus_this"]["mean"] < 0
    assert policies["learned"]["mean_expected_pieces"] < bound["mean_expected_pieces_with_reserve"]
    assert bound["mean_expected_pieces_with_reserve"] < bound["mean_expected_pieces"]
    assert bound["usual_sweeps"]["c"] > 0.9
    with Image.open(png) as image:
        assert image.width > 500
    assert "% of the bound" in cli("eval", table, "--trips", 1, "--against", "bound").out


def test_a_lane_is_expected_to_pick_up_its_share_of_the_floor(write_world):
    cells = rubbish_map(robot_ql.load_world(write_world("rooms: {a: [0, 0, 6, 4]}\nsimulation: {rubbish: {a: 100}}")))
    lane = np.column_stack([np.linspace(1, 5, 200), np.full(200, 2.0)])
    swath = 4 * 0.5 + np.pi * 0.25**2
    assert cells.means[cells.reached_from(lane)].sum() == pytest.approx(100 * swath / (5.9 * 3.9), rel=0.04)


def test_a_world_with_no_rubbish_has_a_bound_of_nothing(ring):
    table = robot_ql.train(ring(FLAT.split("simulation")[0]), COLLECT, trips=0)
    bound = robot_ql.evaluate(table, trips=1, against=["bound"]).policies["bound"]
    assert (bound["mean_pieces"], bound["mean_expected_pieces"], bound["learned_share"]) == (0, 0, None)


def test_the_bound_is_refused_before_any_trip_in_a_large_house_and_for_another_task():
    table, trips = robot_ql.train("house", COLLECT, trips=0), []
    with pytest.raises(robot_ql.InputError, match=r"`against=`.* at most 10 rooms.* has 12"):
        robot_ql.evaluate(table, against=["bound"], progress=lambda done, _: trips.append(done))
    assert not trips
    with pytest.raises(robot_ql.InputError, match="'bound' is no baseline for the task go"):
        robot_ql.evaluate(table, task="go", against=["bound"])
