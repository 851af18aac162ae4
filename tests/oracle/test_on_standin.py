"""Every op and layer again, as whole programs on the stand-in for a GPU."""

import json
import os
import subprocess
import sys
from pathlib import Path

import library
import pytest

STANDIN = library.BUILD / "tutti-cuda-standin.so"


@pytest.mark.skipif(not STANDIN.exists(), reason="the stand-in is not built")
@pytest.mark.long
@pytest.mark.parametrize("tests", ["test_against_pytorch.py", "test_minibatches.py"])
def test_the_gpus_kernels_agree_with_pytorch(tmp_path, tests):
    """In a process of its own, since the other tests must see no GPU."""
    counts = tmp_path / "counts.jsonl"
    environment = os.environ | {
        "TUTTI_TEST_GPU": "0",
        "CUDA_VISIBLE_DEVICES": "0",
        "TUTTI_CUDA_MODULE": str(STANDIN),
        "TUTTI_STANDIN_COUNTS": str(counts),
    }
    file = Path(__file__).with_name(tests)
    command = [sys.executable, "-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", file]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout[-4000:] + result.stderr[-4000:]
    used = json.loads(counts.read_text())
    assert used["kernels"] > 0 and used["products"] > 0 and used["graph_launches"] > 0
