import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "check_includes.py"


@pytest.mark.parametrize(
    ("source", "header", "fault"),
    [
        ("src/train/step.c", '"comm/comm.h"', None),
        ("src/data/formats/htk.c", '"data/reader.h"', None),
        ("src/base/file.c", "<sys/stat.h>", None),
        ("src/comm/mpi/module.c", "<mpi.h>", None),
        ("src/cntk/parse.c", '"base/text.h"', None),
        ("src/cntk/parse.c", '"tutti/graph.h"', None),
        ("cli/main.c", '"tools.h"', None),
        ("src/tools.h", '"data/inspect.h"', None),
        ("src/base/file.c", '"tools.h"', "only the command may use"),
        ("tests/base/test_file.c", '"train/job.h"', None),
        ("src/data/formats/htk.c", '"comm/comm.h"', "src/data may not use src/comm"),
        ("src/base/file.h", "<graph/graph.h>", "src/base may not use src/graph"),
        ("src/base/file.c", '"../train/job.h"', "without '..'"),
        ("src/comm/comm.c", "<mpi.h>", "only src/comm/mpi"),
        ("tests/comm/workers.c", "<openmpi/mpi.h>", "only src/comm/mpi"),
        ("src/cntk/train.c", '"data/reader.h"', "only src/base and the public headers"),
        ("cli/main.c", '"base/error.h"', "the command may use only"),
        ("include/tutti/job.h", '"base/error.h"', "only public headers"),
        ("src/misc/a.c", '"base/error.h"', "src/misc has no place"),
    ],
)
def test_an_include(tmp_path, source, header, fault):
    (tmp_path / source).parent.mkdir(parents=True)
    (tmp_path / source).write_text(f"/* first */\n#  include {header}\n")
    done = subprocess.run([sys.executable, SCRIPT, tmp_path], capture_output=True, text=True)
    assert done.returncode == (1 if fault else 0)
    if fault:
        assert done.stderr.startswith(f"{source}:2: ")
        assert fault in done.stderr
