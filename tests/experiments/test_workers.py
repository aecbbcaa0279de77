import json
import socket
import subprocess
import sys
import time

import pytest

import robot_ql


@pytest.fixture
def cluster(tmp_path):
    """The address of a real scheduler on loopback, and its two worker processes."""
    file, processes = tmp_path / "scheduler.json", []

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--scheduler-file", file, "--host", "127.0.0.1"]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        processes.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--no-nanny", "--nthreads", "1", "--local-directory", tmp_path)
        deadline = time.monotonic() + 60
        while not (file.exists() and file.read_text().endswith("}")) and time.monotonic() < deadline:
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        from distributed import Client

        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_results_even_if_a_worker_is_killed(cluster, ring):
    address, workers = cluster
    world = ring("simulation: {doors_open: {b-c: 0.3}}")

    def kill_one(done, total):
        if done == 5:
            workers[0].kill()

    alone = robot_ql.train(world, trips=16, seed=3)
    spread = robot_ql.train(world, trips=16, seed=3, scheduler=address, progress=kill_one)
    assert workers[0].wait(10) != 0
    assert (spread.history, spread.q("a")) == (alone.history, alone.q("a"))
    assert robot_ql.evaluate(alone, trips=5, scheduler=address).policies == robot_ql.evaluate(alone, trips=5).policies


def test_an_address_with_no_scheduler_is_bad_input(cli, six_rooms_table, monkeypatch):
    monkeypatch.setattr("robot_ql.experiments.workers._CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        result = cli("eval", six_rooms_table, "--scheduler", f"tcp://127.0.0.1:{unused.getsockname()[1]}")
    assert result.status == 2
    assert "no Dask scheduler answers" in result.err
