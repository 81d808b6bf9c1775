"""The GIL, Ctrl-C and `fork`."""

import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest

import staunch
from support import ENDLESS, TOWER, Watched, assert_same, interrupted, wait_until


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("simulate", ENDLESS),
        ("distance", {"name": "loss", "perturbation": "forgery", "at": 900_000, "samples": 100_000}),
        ("verify", {"sweep": {"PUMP_ON": "4..=8:0.0001"}}),
        ("margin", {"formula": "holds", "param": "BIAS", "low": 0, "high": 4, "at": "0..=90000"}),
    ],
)
def test_ctrl_c_stops_a_run(tower: staunch.Model, method: str, arguments: dict[str, Any]) -> None:
    with interrupted():
        getattr(tower, method)(**arguments)
    assert len(tower.simulate(3)["step"]) == 4


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("loop.star", "def f():\n    for _ in range(1 << 60):\n        pass\nf()\n"),
        ("study.star", "_m = try stark.open('tower.stark')\nx = try _m.verify(at = '0..=90000')\n"),
        (
            "calls.stav",
            "fn f0(n: Int) -> Int = n\n"
            + "".join(f"fn f{n + 1}(n: Int) -> Int = f{n}(f{n}(n))\n" for n in range(50))
            + "struct Root {\n  n: Int = f50(0)\n}\n",
        ),
    ],
    ids=lambda value: value[:10],
)
def test_ctrl_c_stops_eval(tmp_path: Path, name: str, text: str) -> None:
    (tmp_path / "tower.stark").write_text(TOWER.read_text())
    (tmp_path / name).write_text(text)
    with interrupted():
        staunch.eval(tmp_path / name, fuel=2**62, max_memory=2**62)


def test_ctrl_c_cancels_the_pending_tasks_and_stops_those_in_this_process(tower: staunch.Model) -> None:
    with ThreadPoolExecutor(1) as pool:
        executor = Watched(pool)
        with interrupted(lambda: len(executor.futures) == 3):
            tower.simulate(**ENDLESS, sweep={"PUMP_ON": [4, 5, 6]}, executor=executor)
    assert [future.cancelled() for future in executor.futures] == [False, True, True]
    assert "cancelled" in str(executor.futures[0].result())


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize(("threads", "is_task", "expected"), [(3, False, 3), (None, True, 1), (2, True, 2)])
def test_a_run_has_the_threads_that_it_is_given_and_leaves_none(
    tower: staunch.Model, threads: int | None, is_task: bool, expected: int
) -> None:
    def started() -> int:
        return sum(name == "staunch\n" for name in map(read_name, os.listdir("/proc/self/task")))

    def read_name(thread: str) -> str:
        try:
            return Path("/proc/self/task", thread, "comm").read_text()
        except OSError:
            return ""

    # That this is called at all during the run shows that the GIL is free.
    def has_them() -> bool:
        return (bool(executor.futures) or not is_task) and started() == expected

    with ThreadPoolExecutor(1) as pool:
        executor = Watched(pool)
        with interrupted(has_them):
            tower.simulate(**ENDLESS, threads=threads, executor=executor if is_task else None)
    wait_until(lambda: started() == 0)


def test_a_run_works_in_the_child_of_a_fork(tower: staunch.Model) -> None:
    expected = tower.verify(samples=50, sweep={"BIAS": [1, 3]})
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("fork")) as executor:
        assert_same(executor.submit(tower.verify, samples=50, sweep={"BIAS": [1, 3]}).result(), expected)
