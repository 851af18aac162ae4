"""The sequence models of examples/digits.c, on the real digits."""

import pytest

import harness

WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
PYTORCH_FRAME_ERROR = 0.196  # of the same two LSTM layers


def digits(workers, *arguments):
    build = harness.TUTTI.parent
    launcher = [harness.launcher(), "-n", workers] if workers > 1 else []
    env = {
        **harness.MPI_ENVIRONMENT,
        "TUTTI_MPI_MODULE": str(build / "tutti-mpi.so"),
        "OMP_NUM_THREADS": "1",
    }
    command = [*launcher, build / "examples" / "digits", *arguments]
    result = harness.finish(harness.start(command, env=env), timeout=600)
    assert result.column("start", "workers") == [workers]
    (test,) = result.events("eval")
    assert test["samples"] == 12326
    print(test)
    return test["metric"]


@pytest.mark.long
@pytest.mark.parametrize("workers", [1, 2])
def test_an_lstm_is_as_good_as_pytorchs(shared, workers):
    error = digits(workers, "lstm", shared / "data/digits/htk")
    assert abs(error - PYTORCH_FRAME_ERROR) < 0.015


@pytest.mark.long
def test_ctc_names_the_digits(shared, tmp_path):
    words = tmp_path / "words"
    words.write_text("\n".join(WORDS))
    assert digits(2, "ctc", shared / "data/digits/htk", words) <= 0.05
