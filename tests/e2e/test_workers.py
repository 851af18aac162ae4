"""Several workers: the same result as one, any launcher, and one message when something fails."""

import os
import re
import shutil

import numpy as np
import pytest

from harness import MPI_ENVIRONMENT, TUTTI, launcher, mpiexec, read_safetensors, run, tutti

EVERY_STEP = "train=[SGD=[dropoutRate=0.1;numMBsToShowResult=1]]"


def test_the_digits_train_alike_on_any_workers(shared, tmp_path):
    digits = shared / "data" / "digits"
    ranges = re.findall(r"\[(\d+),(\d+)\]", (digits / "htk" / "train.scp").read_text())
    n_frames = sum(int(last) - int(first) + 1 for first, last in ranges)
    losses = {}
    for workers in (1, 2, 3):
        out = tmp_path / str(workers)
        settings = [f"DataDir={digits}", f"OutputDir={out}", "command=train", EVERY_STEP]
        result = run(
            digits / "digits.cntk", *settings, "train=[SGD=[maxEpochs=1]]", workers=workers
        )
        losses[workers] = result.column("progress", "loss")[:50]
        assert result.column("epoch", "samples") == [n_frames]
        assert result.column("done", "model") == [str(out / "models" / "digits.dnn")]
    assert len(losses[1]) == 50
    for workers in (2, 3):
        np.testing.assert_allclose(losses[workers], losses[1], rtol=0, atol=1e-4)


# The config names no method of exchange, and 7 workers outnumber the last minibatch's share.
@pytest.mark.parametrize("workers", [2, 3, 7])
def test_generated_data_trains_alike_on_any_workers(corpus, tmp_path, workers):
    alone = run(corpus.config, EVERY_STEP)
    together = run(corpus.config, EVERY_STEP, f"OutputDir={tmp_path / 'many'}", workers=workers)
    assert set(together.column("start", "workers")) == {workers}
    assert together.column("epoch", "samples") == [corpus.n_frames("train")] * 3
    assert together.column("eval", "samples") == [corpus.n_frames("test")]
    assert all(together.column("epoch", "bytes_sent"))
    for kind in ("progress", "validation", "eval"):
        np.testing.assert_allclose(together.column(kind, "loss"), alone.column(kind, "loss"), 1e-4)

    assert sorted(os.listdir(tmp_path / "many")) == sorted(os.listdir(corpus.model.parent))
    expected, _ = read_safetensors(corpus.model)
    found, _ = read_safetensors(tmp_path / "many" / "model.dnn")
    assert expected and found.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, atol=1e-4, err_msg=name)


def test_a_rerun_gives_the_same_bits(corpus, tmp_path):
    first, second = (run(corpus.config, f"OutputDir={tmp_path / o}", workers=3) for o in "ab")
    assert first.column("epoch", "params_hash") == second.column("epoch", "params_hash")


def test_it_joins_the_job_of_a_launcher(corpus):
    result = mpiexec("-n", 2, TUTTI, "run", corpus.config, "--json", "-n", 2)
    assert set(result.column("start", "workers")) == {2}
    assert result.stderr.count("COMPLETED.") == 1


def test_n_must_agree_with_the_launcher(corpus):
    result = mpiexec("-n", 2, TUTTI, "run", corpus.config, "-n", 3, status=2)
    assert "-n 3 disagrees with the launcher, which started 2" in result.error


@pytest.mark.parametrize("variable", ["WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_a_launcher_that_mpi_does_not_see_is_refused(corpus, variable):
    environment = {**MPI_ENVIRONMENT, "OMPI_MCA_ess_singleton_isolated": "1", variable: "4"}
    result = tutti("run", corpus.config, env=environment, status=2)
    assert re.search(rf"\({variable}=4\), but .* sees 1", result.error)
    assert not corpus.model.parent.exists()


def test_one_worker_in_a_batch_script_needs_no_mpi(corpus):
    environment = {"SLURM_JOB_ID": "7", "SLURM_NTASKS": "4", "TUTTI_MPI_MODULE": "/absent.so"}
    assert set(run(corpus.config, env=environment).column("start", "workers")) == {1}


@pytest.mark.parametrize("variable", ["TUTTI_MPI_MODULE", "TUTTI_MPIEXEC"])
def test_a_missing_mpi_is_named_once(corpus, variable):
    result = run(corpus.config, workers=2, env={variable: "/absent"}, status=2)
    assert "/absent" in result.error
    assert len(result.stderr.splitlines()) == 1


@pytest.mark.parametrize("worker_0_has_it", [False, True])
def test_a_missing_mpi_is_named_once_under_the_users_launcher(corpus, worker_0_has_it):
    if "mpich" in launcher():
        pytest.skip("MPICH's launcher does not end the others for a worker that never joined")
    command = [TUTTI, "run", corpus.config]
    lacking = ["env", "TUTTI_MPI_MODULE=/absent", *command]
    workers = ["-n", 1, *command, ":", "-n", 1] if worker_0_has_it else ["-n", 3]
    result = mpiexec(*workers, *lacking, status=2)
    assert "/absent" in result.error


def test_a_failure_on_one_worker_ends_all(corpus):
    command = [TUTTI, "run", corpus.config]
    result = mpiexec("-n", 2, *command, ":", "-n", 1, *command, "DataDir=/absent", status=2)
    assert result.error.startswith("worker 2: ")
    assert "/absent/" in result.error
    assert not corpus.model.exists()


@pytest.mark.parametrize("setting", ["DataDir=/absent", "train=[SGD=[", "modelPath=$Nowhere$"])
def test_a_failure_on_all_reads_as_on_one(corpus, setting):
    alone, together = (run(corpus.config, setting, workers=n, status=2) for n in (1, 3))
    assert together.stderr.splitlines()[-1] == f"EXCEPTION occurred: {alone.error}"
    assert together.error == alone.error


@pytest.mark.parametrize(
    ("setting", "stale", "difference"),
    [
        ("train=[SGD=[learningRatesPerMB=0.4]]", None, "another config .*MB is 0.4, against 0.8"),
        ("train=[SimpleNetworkBuilder=[layerTypes=Tanh]]", None, "another config .*the network is"),
        ("traceLevel=0", "train.mlf", "other data .*: the training data is [^;]*$"),
        ("traceLevel=0", "test.mlf", "other data .*: the data is"),
    ],
)
def test_a_worker_with_stale_files_is_named(corpus, tmp_path, setting, stale, difference):
    copy = shutil.copytree(corpus.folder, tmp_path / "copy")
    if stale:
        (copy / stale).write_text((copy / stale).read_text().replace("s1", "s2", 1))
    command = ["-n", 1, TUTTI, "run", corpus.config]
    result = mpiexec(*command, ":", *command, f"DataDir={copy}", setting, status=2)
    assert re.match(rf"worker 1 on \S+ has {difference}", result.error)
    assert corpus.model.exists() == (stale == "test.mlf")
