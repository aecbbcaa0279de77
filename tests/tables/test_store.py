"""Several writers of one table file: no trip is lost, and none is counted twice."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import robot_ql
from robot_ql import InputError, Recipe, load_table, resume, save_table
from robot_ql.experiments import training
from robot_ql.hardware.online_learning import OnlineLearner
from robot_ql.routing.records import EpisodeRecord

REAL = EpisodeRecord(5.0, True, 0, True, (), ())


@pytest.fixture
def world(write_world):
    return write_world("rooms: {a: [0, 0, 1.5, 1.5], b: [1.5, 0, 3, 1.5]}\ndoors: [{at: [1.5, 0.75], width: 0.8}]")


@pytest.fixture
def path(world, tmp_path):
    save_table(robot_ql.train(world, trips=2), tmp_path / "table.npz")
    return tmp_path / "table.npz"


@pytest.fixture
def meanwhile(monkeypatch):
    """Has something happen while the next training is under way."""

    drive, events = training._drive, []

    def drive_after_events(*arguments):
        while events:
            events.pop()()
        return drive(*arguments)

    monkeypatch.setattr(training, "_drive", drive_after_events)
    return events.append


def drive_for_real(path):
    OnlineLearner(path, load_table(path), pytest.fail).add(REAL)


def counts(path):
    table = load_table(path)
    return table.trips, table.real_trips


@pytest.mark.parametrize("seed", [0, 1])
def test_two_resumes_each_add_trips_of_their_own(cli, world, path, meanwhile, seed):
    meanwhile(lambda: save_table(resume(load_table(path), trips=4, seed=seed), path))
    assert cli("train", world, "-o", path, "--resume", "--trips", 4, "--json").json["trips"] == 10
    assert len({trip.draw for trip in load_table(path).history}) == 10


def test_a_resume_keeps_real_trips_that_arrive(cli, world, path, meanwhile):
    meanwhile(lambda: drive_for_real(path))
    assert cli("train", world, "-o", path, "--resume", "--trips", 2, "--robot", "harsh").status == 0
    assert counts(path) == (5, 1)
    assert sorted(each.name for each in path.parent.iterdir()) == ["table.npz", "world.yaml"]


@pytest.mark.parametrize("seed", [0, 1])
def test_a_fresh_table_replaces_only_the_trips_that_were_there_when_it_began(cli, world, path, meanwhile, seed):
    drive_for_real(path)
    meanwhile(lambda: drive_for_real(path))
    assert cli("train", world, "-o", path, "--trips", 4, "--force", "--seed", seed).status == 0
    assert counts(path) == (5, 1)


def test_a_fresh_table_of_another_kind_goes_beside_trips_that_arrive(cli, world, path, meanwhile):
    meanwhile(lambda: drive_for_real(path))
    result = cli("train", world, "-o", path, "--trips", 1, "--reward", "textbook", "--json")
    assert (counts(path), counts(result.json["table"])) == ((3, 1), (1, 0))
    assert "table-2.npz" in result.err


def test_a_resume_does_not_bring_back_trips_that_were_replaced(world, path):
    resumed = resume(load_table(path), trips=1)
    save_table(robot_ql.train(world, trips=0), path)
    save_table(resumed, path)
    assert load_table(path).history == resumed.history[2:]


def test_python_callers_merge_and_count_each_trip_once(path):
    first, twin, other = (resume(load_table(path), trips=2, seed=seed) for seed in (0, 0, 1))
    drive_for_real(path)
    assert [save_table(table, path).repeats for table in (first, twin, other, first)] == [0, 2, 0, 0]
    assert counts(path) == (7, 1)
    assert save_table(resume(other, trips=1, seed=1), path).table.trips == 8


def test_a_table_that_was_saved_and_never_loaded_merges_too(world, path):
    table = robot_ql.train(world, trips=1)
    save_table(table, path)
    save_table(resume(load_table(path), trips=1, seed=1), path)
    save_table(resume(table, trips=1), path)
    assert counts(path) == (3, 0)


def test_python_callers_drop_real_trips_only_by_force(world, path):
    drive_for_real(path)
    save_table(robot_ql.train(world, trips=1), path)
    assert counts(path) == (2, 1)
    textbook = robot_ql.train(world, Recipe(reward="textbook"), trips=0)
    with pytest.raises(InputError, match="real robot"):
        save_table(textbook, path)
    save_table(textbook, path, force=True)
    assert counts(path) == (0, 0)


def test_writers_at_the_same_moment_take_turns_even_through_a_link(path):
    link = path.with_name("link.npz")
    link.symlink_to(path)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(drive_for_real, [path, link] * 12))
    assert counts(path) == (26, 24)


def test_a_writer_that_was_killed_holds_nobody_up(path):
    program = "import os, sys, filelock; lock = filelock.FileLock(sys.argv[1]); lock.acquire(); os._exit(0)"
    subprocess.run([sys.executable, "-c", program, path.with_name(".table.npz.lock")], check=True)
    drive_for_real(path)
    assert counts(path) == (3, 1)
