"""`deploy` with a start that is only roughly right, or wrong."""

import pytest

import robot_ql
from robot_ql.hardware.deployment import deploy
from robot_ql.navigation.actions import ActionStatus

from ..navigation.conftest import untrained
from .conftest import assert_arrived_in


@pytest.mark.parametrize("seed", range(2))
def test_each_command_may_name_the_room_in_which_the_last_left_it(emulate, seed):
    table = untrained("open_plan")
    emulation = emulate(table.world, "bedroom", seed=seed)
    for start, goal in [("bedroom", "hall"), ("hall", "kitchen"), ("kitchen", "living")]:
        assert_arrived_in(goal, emulation, deploy(table, emulation.port, start, goal))
    assert emulation.simulator.keep_out_entries == 0


def test_told_the_wrong_room_it_says_so_and_learns_only_what_it_drove(cli, emulate, tmp_path):
    table, path = untrained("stairs"), tmp_path / "stairs.npz"
    robot_ql.save_table(table, path)
    emulation = emulate(table.world, "bath")
    result = cli("deploy", path, "--port", emulation.port, "--start", "landing", "--goal", "bed", "--learn")
    assert "arrived: bath → landing → bed" in result.out
    assert "found that it started in bath" in result.out + result.err
    assert emulation.simulator.keep_out_entries == 0
    learned = robot_ql.load_table(path)
    assert learned.real_trips == 1
    assert [(each.door, each.status) for each in learned.history[-1].traversals] == [
        ("landing-bath", ActionStatus.DONE),
        ("landing-bed", ActionStatus.DONE),
    ]
