"""Sweeps on a real cluster of two worker processes."""

import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from distributed import Client, LocalCluster

import staunch
from staunch._spread import lowered
from support import Watched, assert_same, failure, interrupted, wait_until

ASKED: dict[str, Any] = {
    "name": "worst_loss",
    "perturbation": "forgery",
    "at": range(0, 24, 6),
    "samples": 2000,
    "sweep": {"BIAS": [1, 2, 3], "PUMP_ON": np.linspace(4, 7, 16)},
}


@pytest.fixture
def client() -> Iterator[Any]:
    """A cluster of its own, which listens on this machine only."""
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, processes=True, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        Client(cluster) as client,
    ):
        assert all(
            address.startswith("tcp://127.0.0.1:") for address in [cluster.scheduler_address, *client.nthreads()]
        )
        yield client


def lowerings() -> int:
    """Count the models that this process has lowered for tasks."""
    return lowered.cache_info().misses


def test_the_result_and_the_error_are_the_local_ones(
    client: Client, tower: staunch.Model, kinds: staunch.Model
) -> None:
    assert_same(tower.distance(**ASKED, executor=client.get_executor(), tasks=16), tower.distance(**ASKED))
    assert list(client.run(lowerings).values()) == [1, 1]

    sweep = {"FAIL_AT": [50, 4, 3]}
    local = failure(lambda: kinds.verify(sweep=sweep))
    remote = failure(lambda: kinds.verify(sweep=sweep, executor=client.get_executor(), tasks=3))
    assert (str(remote), vars(remote)) == (str(local), vars(local))
    with pytest.raises(TypeError, match="get_executor"):
        kinds.verify(executor=client)  # type: ignore[arg-type]


def marked(folder: Path, number: int, function: Callable[..., object], *arguments: object) -> object:
    """Run a task, and meanwhile keep a file that names it and this process."""
    mark = folder / f"running-{os.getpid()}-{number}"
    mark.touch()
    result = function(*arguments)
    mark.rename(folder / f"done-{os.getpid()}-{number}")
    return result


class Marking(Executor):
    """Has each task of another executor `marked` in a folder."""

    def __init__(self, inner: Executor, folder: Path) -> None:
        self.inner, self.folder, self.count = inner, folder, 0

    def submit(self, function: Callable[..., Any], /, *arguments: object, **named: object) -> Future[Any]:
        """Submit it to the other."""
        self.count += 1
        return self.inner.submit(marked, self.folder, self.count, function, *arguments, **named)


def test_a_worker_that_is_killed_in_a_task_changes_nothing(
    client: Client, tower: staunch.Model, tmp_path: Path
) -> None:
    victim = min(client.run(os.getpid).values())

    def marks(state: str) -> list[Path]:
        return list(tmp_path.glob(f"{state}-{victim}-*"))

    def is_frozen_in_a_task() -> bool:
        os.kill(victim, signal.SIGSTOP)
        os.waitid(os.P_PID, victim, os.WSTOPPED | os.WNOWAIT)
        if marks("running"):
            return True
        os.kill(victim, signal.SIGCONT)
        return False

    with ThreadPoolExecutor(1) as caller:
        sweep = caller.submit(tower.distance, **ASKED, executor=Marking(client.get_executor(), tmp_path), tasks=16)
        wait_until(lambda: marks("done"))
        wait_until(is_frozen_in_a_task)
        assert not sweep.done()
        os.kill(victim, signal.SIGKILL)
        assert_same(sweep.result(), tower.distance(**ASKED))

    (lost,) = marks("running")
    assert list(tmp_path.glob(f"done-*-{lost.name.rpartition('-')[2]}")), "another process has run the lost task"


def test_ctrl_c_empties_the_cluster_for_the_next_sweep(client: Client, tower: staunch.Model) -> None:
    executor = Watched(client.get_executor())
    with interrupted(lambda: len(executor.futures) == 200):
        tower.verify(sweep={"PUMP_ON": np.linspace(6, 8, 200)}, samples=2000, executor=executor, tasks=200)
    wait_until(lambda: all(future.done() for future in executor.futures))
    assert executor.futures[-1].cancelled()
    wait_until(lambda: not any(client.processing().values()))
    again: dict[str, Any] = {"sweep": {"PUMP_ON": [8]}, "samples": 2000}
    assert_same(tower.verify(**again, executor=executor), tower.verify(**again))
