"""The models of the tests."""

import pytest

import staunch
from support import KINDS, TOWER


@pytest.fixture(scope="session")
def tower() -> staunch.Model:
    """The example that the manual uses."""
    return staunch.Model.open(TOWER)


@pytest.fixture(scope="session")
def kinds() -> staunch.Model:
    """A small model with values of every type."""
    return staunch.Model.open(KINDS)
