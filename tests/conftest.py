"""A tiny course and tiny models, for tests that run the real stages."""

import os

import pytest

from tests.tiny import TINY, run_pipeline

__all__ = ["TINY"]

os.environ["HF_HUB_OFFLINE"] = "1"


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A workspace in which every stage up to `generate` has run. Tests must not change it."""
    return run_pipeline(tmp_path_factory.mktemp("trained"))
