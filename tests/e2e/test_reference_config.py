"""A user's config for 500 hours of speech, as it is, on a small generated corpus."""

import subprocess
import sys

import pytest

from harness import run


@pytest.mark.long
def test_it_runs_and_one_bit_sends_30_times_less(shared, tmp_path):
    generate = [sys.executable, shared / "bench" / "make_corpus.py", tmp_path, "--reference-names"]
    subprocess.run([*generate, "--frames", "1000", "--valid-frames", "400"], check=True)
    config = shared / "data" / "reference-500h.cntk"

    def train(name, sgd):
        places = [f"DataDir={tmp_path}", f"OutputDir={tmp_path / name}"]
        result = run(config, *places, f"speechTrain=[SGD=[{sgd}]]", workers=2, timeout=600)
        warnings = [line for line in result.stderr.splitlines() if "WARNING" in line]
        assert len(warnings) == 2  # the config sets two keys that it never uses
        assert "ConfigDir" in warnings[0] and "outputPath" in warnings[1]
        return result

    one_bit = train("1", "maxEpochs=2")
    exact = train("32", "maxEpochs=1; parallelTrain=[dataParallelSGD=[gradientBits=32]]")
    assert one_bit.column("start", "parameters") == [31_901_609]
    assert one_bit.column("epoch", "samples") == [1000, 1000]
    assert one_bit.column("epoch", "minibatch_size") == [4096, 4096]
    assert one_bit.column("epoch", "learning_rate") == pytest.approx([0.01 / 4096, 0.8 / 4096])
    assert "Trial" not in one_bit.stderr
    assert exact.column("epoch", "bytes_sent")[0] >= 30 * one_bit.column("epoch", "bytes_sent")[0]
