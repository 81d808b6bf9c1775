"""Runs a command, takes its CPU time and its peak memory, and prints such figures."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Run:
    cpu: float
    megabytes: float
    stdout: str


def measure(command: list[str], folder: Path, statuses: tuple[int, ...]) -> Run:
    """Ends this process unless the command exits with one of the `statuses`."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        child = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
        _, status, usage = os.wait4(child.pid, 0)
        out.seek(0)
        err.seek(0)
        if os.waitstatus_to_exitcode(status) not in statuses:
            sys.exit(f"{' '.join(command)} failed: {err.read(600).decode(errors='replace')}")
        # A child's peak starts from ours, so large outputs are reduced to a digest.
        small = os.fstat(out.fileno()).st_size < 1 << 16
        text = out.read() if small else subprocess.check_output(["cksum"], stdin=out.fileno())
    return Run(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, text.decode())


def ratio(value: float) -> str:
    """About three digits."""
    return f"{value:.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


class Table:
    """A Markdown table that is printed a row at a time, and padded to be read in a terminal too."""

    NAME_WIDTH = 36

    def __init__(self, name_heading: str, *headings: str) -> None:
        self.widths = [len(heading) for heading in headings]
        self.line(name_heading, headings)
        self.line("-" * self.NAME_WIDTH, tuple("-" * (width - 1) + ":" for width in self.widths))

    def row(self, name: str, *figures: str) -> None:
        self.line(f"`{name}`", figures)

    def line(self, first: str, rest: tuple[str, ...]) -> None:
        cells = (cell.rjust(width) for cell, width in zip(rest, self.widths, strict=True))
        print(f"| {first:{self.NAME_WIDTH}} | {' | '.join(cells)} |", flush=True)
