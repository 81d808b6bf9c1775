"""What the methods take, and what they refuse."""

import inspect
import itertools
import os
import typing
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

import staunch
from staunch import _native
from support import KINDS, assert_same, failure


@pytest.mark.parametrize("name", ["simulate", "distance", "verify", "margin"])
def test_the_types_and_the_docstrings_name_the_engines_options(name: str) -> None:
    method = getattr(staunch.Model, name)
    _, *parameters, options = inspect.signature(method).parameters.values()
    (declared,) = typing.get_args(options.annotation)
    expected_parameters, expected_options = _native.signature(name)
    expected_options += ["threads", "max_memory", "executor", "tasks"]
    assert [parameter.name for parameter in parameters] == expected_parameters
    assert sorted(typing.get_type_hints(declared)) == sorted(expected_options)

    text = f"{staunch.Model.__doc__}{method.__doc__}{staunch.Model.verify.__doc__ if name == 'margin' else ''}"
    assert [option for option in expected_options if f" {option}: " not in text and f"`{option}`" not in text] == []


@pytest.mark.parametrize(
    "values",
    [
        (1, 2, 3),
        range(1, 4),
        iter([1, 2, 3]),
        "1..=3",
        np.arange(1, 4, dtype=np.uint8),
        np.linspace(1, 3, 3, dtype=np.float32),
        [np.int32(1), np.array(2), np.float64(3)],
        [Decimal(1), Fraction(2), 3.0],
        pd.Series([1, 2, 3], index=["c", "b", "a"]),
        pd.Index([1, 2, 3]),
    ],
)
def test_a_list_may_be_any_iterable_of_any_numbers(kinds: staunch.Model, values: typing.Iterable[Any]) -> None:
    steps, values = itertools.tee(values) if isinstance(values, typing.Iterator) else (values, values)
    expected = kinds.verify(samples=10, at=[1, 2, 3], sweep={"PARTS": [1, 2, 3]})
    assert_same(kinds.verify(samples=10, at=steps, sweep={"PARTS": values}), expected)


def test_scalars_may_be_numpys(kinds: staunch.Model) -> None:
    sweep = {"MODE": np.array(["Fast", "Slow"]), "NOISY": np.array([True, False])}
    named: dict[str, Any] = {"samples": np.float64(5), "summary": np.True_, "columns": np.array(["x"]), "seed": None}
    assert_same(
        kinds.simulate(np.int64(2), sweep=sweep, threads=np.int8(1), **named),
        kinds.simulate(2, sweep={"MODE": "Fast,Slow", "NOISY": "true,false"}, samples=5, summary=True, columns="x"),
    )


def test_a_real_keeps_its_bits(kinds: staunch.Model) -> None:
    reals = np.array([-0.0, 0.0, 0.1 + 0.2, 2.0**53, 2.0**53 + 2, 2.0**63, -1e300, 5e-324])
    assert_same({"": kinds.simulate(0, sweep={"PUSH": reals})["PUSH"]}, {"": reals})
    assert kinds.simulate(0, sweep={"PUSH": [10**30]})["PUSH"].tolist() == [1e30]


def test_params_may_be_a_series_or_a_stav_program(kinds: staunch.Model, tmp_path: Path) -> None:
    (tmp_path / "p.stav").write_text("struct Root {\n  PUSH: Float = 2.5\n  PARTS: Int = 4\n}\n")
    expected = kinds.simulate(2, perturbation="shove", params={"PUSH": 2.5, "PARTS": 4})
    assert expected["var.sample"][0] == 3
    assert_same(kinds.simulate(2, perturbation="shove", params=pd.Series({"PUSH": 2.5, "PARTS": 4})), expected)
    assert_same(kinds.simulate(2, perturbation="shove", params=tmp_path / "p.stav"), expected)


CYCLE: list[object] = []
CYCLE.append(CYCLE)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample": 5}, "did you mean `samples`"),
        ({"samples": 2.5}, "`samples` takes a whole number, at least 1, not 2.5"),
        ({"samples": True}, "not true"),
        ({"samples": 10**5000}, "not inf"),
        ({"formula": "clam"}, "calm"),
        ({"formula": b"calm"}, "got bytes"),
        ({"formula": "\ud800"}, "formula"),
        ({"at": []}, "`at` takes a step"),
        ({"at": [-1]}, "`at` takes a step"),
        ({"at": np.zeros((2, 2))}, "`at` takes a step"),
        ({"at": CYCLE}, "nested too deeply"),
        ({"at": itertools.count()}, "more than 10000000 values"),
        ({"z": 1j}, "got complex, which is not data"),
        ({"z": float("nan")}, "z must be finite"),
        ({"params": {"PARTS": 1.5}}, "PARTS"),
        ({"params": {"PUSH": float("nan")}}, "PUSH"),
        ({"params": {"PUSH": pd.NA}}, "got NAType"),
        ({"params": pd.Series([1.0])}, "the key 0 is not a name"),
        ({"sweep": {"PUSH": 1}}, "`sweep` takes a dict of a list"),
        ({"sweep": {"PUSH": []}}, "swept over no value"),
        ({"sweep": {"PUSH": np.ma.masked_less([1, 2], 2)}}, "None"),
        ({"sweep": pd.DataFrame({"PUSH": [1]})}, "`sweep` takes a dict"),
        ({"threads": 0}, "`threads` takes a whole number, at least 1, not 0"),
        ({"max_memory": "1G"}, "`max_memory` takes a whole number"),
    ],
)
def test_a_wrong_argument_is_a_usage_error(kinds: staunch.Model, options: dict[str, Any], message: str) -> None:
    error = failure(lambda: kinds.verify(**options))
    assert error.kind == "usage"
    assert message in str(error)


def test_a_file_that_is_no_model_is_refused(tmp_path: Path) -> None:
    os.mkfifo(tmp_path / "pipe.stark")
    assert failure(lambda: staunch.Model.open(tmp_path / "pipe.stark")).kind == "io"
    assert failure(lambda: staunch.Model.open(tmp_path / "absent.stark")).kind == "io"
    assert failure(lambda: staunch.Model.open(__file__)).kind == "usage"
    with pytest.raises(TypeError, match="Model.open"):
        staunch.Model(KINDS)  # type: ignore[arg-type]
