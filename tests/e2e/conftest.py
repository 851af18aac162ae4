import pytest

pytest.register_assert_rewrite("harness")

import harness  # noqa: E402


@pytest.fixture
def corpus(tmp_path):
    """A fresh generated corpus, which the test may damage."""
    return harness.Corpus(tmp_path / "corpus")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the repository. Skips the test where it is absent."""
    if not (harness.SHARED / "data").is_dir():
        pytest.skip(f"no real data in {harness.SHARED}")
    return harness.SHARED
