"""What the tests share: the real command, some models, and an executor that can be watched."""

import contextlib
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import staunch

ROOT = Path(__file__).resolve().parents[3]
TOWER = ROOT / "examples/tower/tower.stark"
KINDS = Path(__file__).with_name("kinds.stark")
BINARY = Path(os.environ.get("STAUNCH", ROOT / "target/debug/staunch"))

ENDLESS: dict[str, Any] = {"steps": 900_000, "samples": 100_000, "summary": True, "columns": "level"}
"""Arguments with which `simulate` takes the tower many minutes."""


def command(*arguments: object) -> subprocess.CompletedProcess[str]:
    """Run the real `staunch`."""
    return subprocess.run([BINARY, *map(str, arguments)], capture_output=True, text=True, check=False)


def assert_same(left: staunch.Table, right: staunch.Table) -> None:
    """Assert that two results have the same columns, in the same order, with the same types and bits."""
    assert list(left) == list(right)
    for name, cells in left.items():
        assert cells.dtype == right[name].dtype, name
        bits = np.int64 if cells.dtype == np.float64 else cells.dtype
        assert np.array_equal(cells.view(bits), right[name].view(bits)), name


def failure(call: Callable[[], object]) -> staunch.Error:
    """Give the error that `call` raises."""
    with pytest.raises(staunch.Error) as raised:
        call()
    return raised.value


def wait_until(condition: Callable[[], object]) -> None:
    """Poll until `condition` holds, for at most a minute."""
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


@contextlib.contextmanager
def interrupted(when: Callable[[], object] = lambda: True) -> Iterator[None]:
    """Press Ctrl-C a little after `when` holds, and assert that this ends the block, which would take minutes."""
    pressed: list[float] = []

    def press() -> None:
        wait_until(when)
        time.sleep(0.3)
        pressed.append(time.monotonic())
        os.kill(os.getpid(), signal.SIGINT)

    # A shell starts a background job with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    presser = threading.Thread(target=press)
    presser.start()
    with pytest.raises(KeyboardInterrupt):
        yield
    presser.join()
    assert time.monotonic() - pressed[0] < 20


class Watched(Executor):
    """Passes its tasks on to another executor, and keeps them and their futures."""

    def __init__(self, inner: Executor) -> None:
        self.inner = inner
        self.tasks: list[Any] = []
        self.futures: list[Future[Any]] = []

    def submit(self, function: Callable[..., Any], /, *arguments: object, **named: object) -> Future[Any]:
        """Submit it to the other."""
        self.tasks.extend(arguments)
        self.futures.append(self.inner.submit(function, *arguments, **named))
        return self.futures[-1]
