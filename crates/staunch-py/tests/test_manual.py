"""The Python in the manual runs, and prints what the manual shows."""

import re
from pathlib import Path

import pytest

from support import ROOT

BLOCKS = re.findall(r"^```([^\n]*)\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.MULTILINE | re.DOTALL)


def test_the_blocks_run_in_turn(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names: dict[str, object] = {}
    shown = 0
    for (kind, text), (next_kind, next_text) in zip(BLOCKS, [*BLOCKS[1:], ("", "")], strict=True):
        if kind == "py":
            exec(text, names)
            assert capsys.readouterr().out == (next_text if next_kind == "text" else "")
            shown += next_kind == "text"
        elif kind == "py slurm":
            compile(text, "python.md", "exec")
    assert shown >= 3
    assert "<svg" in (tmp_path / "python-plot.svg").read_text()
