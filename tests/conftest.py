import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps the indexes of the tests' corpora out of the user's cache."""
    os.environ["TUTTI_CACHE"] = str(tmp_path_factory.mktemp("cache"))
