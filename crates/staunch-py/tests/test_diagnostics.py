"""Errors and warnings say what the command says, and survive pickling, as a model does."""

import json
import pickle
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

import staunch
from support import KINDS, assert_same, command, failure

WARNED_OF = "variables { int n = 0; }\nenvironment { n' = n + 1.5; }\n"


def assert_as_command(error: staunch.Error, *arguments: object) -> None:
    """Assert that `error` has the text, the fields and the status of the command's."""
    ran = command(*arguments)
    assert str(error) == ran.stderr.rstrip()
    assert {"program": 1, "usage": 2, "io": 3}[error.kind] == ran.returncode
    lines = command(*arguments, "--message-format", "json").stderr.splitlines()
    assert error.diagnostics == [json.loads(line) for line in lines]


def test_a_model_with_mistakes(tmp_path: Path) -> None:
    path = tmp_path / "wrong.stark"
    path.write_text("variables { real é = nope; int n = true; }\n")
    error = failure(lambda: staunch.Model.open(path))
    assert len(error.diagnostics) >= 2
    assert_as_command(error, "verify", path)
    assert_as_command(failure(lambda: staunch.Model.from_source(path.read_text(), str(path))), "verify", path)


def test_an_unknown_name_and_a_failing_point(kinds: staunch.Model) -> None:
    assert_as_command(failure(lambda: kinds.verify("clam")), "verify", KINDS, "clam")
    error = failure(lambda: kinds.simulate(9, sweep={"FAIL_AT": [20, 7, 2]}))
    assert error.point == 1
    assert_as_command(error, "simulate", KINDS, "--steps", 9, "--sweep", "FAIL_AT=20,7,2")
    assert failure(lambda: kinds.simulate(9, params={"FAIL_AT": 2})).point is None


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("wrong.stav", 'struct Root {\n  port: Int = "x"\n}\n'),
        ("fails.star", "def f():\n    return 1 // 0\nx = f()\n"),
        ("leaves.star", 'load("../other.star", "x")\n'),
        ("recurses.star", "def f(n):\n    return f(n - 1) if n else 0\nx = f(1)\n"),
        ("bytes.star", 'x = b"a"\n'),
        ("model.stark", ""),
        ("absent.stav", None),
        ("absent.star", None),
    ],
)
def test_a_file_that_has_no_value(tmp_path: Path, name: str, text: str | None) -> None:
    (tmp_path / "other.star").write_text("x = 1\n")
    path = tmp_path / "root" / name
    path.parent.mkdir()
    if text is not None:
        path.write_text(text)
    assert_as_command(failure(lambda: staunch.eval(path)), "eval", path)


def test_warnings_are_pythons_and_point_at_the_caller(tmp_path: Path) -> None:
    model, script, program = tmp_path / "m.stark", tmp_path / "s.star", tmp_path / "p.stav"
    model.write_text(WARNED_OF)
    script.write_text("mixed = [len]\n")
    program.write_text("struct Root {\n  n: Int = match 1 {\n    _ => 1\n    2 => 2\n  }\n}\n")
    with pytest.warns(staunch.Warning) as caught:
        assert len(staunch.Model.open(model).simulate(1)["step"]) == 2
        staunch.Model.from_source(WARNED_OF, str(model))
        staunch.eval(script)
        staunch.eval(program)
    commands = [("simulate", model, "--steps=1"), ("check", model), ("eval", script), ("eval", program)]
    lines = [line for words in commands for line in command(*words, "--message-format", "json").stderr.splitlines()]
    copies = [pickle.loads(pickle.dumps(warning.message)) for warning in caught]
    assert len(copies) == 4
    assert [copy.diagnostic for copy in copies] == [json.loads(line) for line in lines]
    assert str(copies[0]) == command("check", model).stderr.rstrip()
    assert {warning.filename for warning in caught} == {__file__}


def test_a_model_pickles_with_its_source_and_warns_no_more(tmp_path: Path) -> None:
    path = tmp_path / "m.stark"
    path.write_text(WARNED_OF)
    with pytest.warns(staunch.Warning):
        model = staunch.Model.open(path)
    path.unlink()
    copy = pickle.loads(pickle.dumps(model))
    assert (repr(copy), copy.source) == (f"<staunch.Model {str(path)!r}>", WARNED_OF)
    assert_same(copy.simulate(3), model.simulate(3))


def test_an_error_crosses_an_executor_intact(kinds: staunch.Model) -> None:
    sweep = {"FAIL_AT": [20, 7]}
    local = failure(lambda: kinds.simulate(9, sweep=sweep))
    with ProcessPoolExecutor(1) as executor:
        remote = failure(executor.submit(kinds.simulate, 9, sweep=sweep).result)
    assert (str(remote), vars(remote)) == (str(local), vars(local))
