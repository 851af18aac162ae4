"""The configs of `tutti init` on the stand-in for a GPU, judged by the same steps on the CPU."""

import pytest

from gpus import host, needs_standin
from harness import run, tutti
from speech import class_folders, kaldi_directory, sentences

pytestmark = [needs_standin, pytest.mark.long]

BRIEF = "train=[BrainScriptNetworkBuilder=[width=16]]", "Epochs=2"


def data_for(recipe, corpus, folder):
    if recipe in ("hybrid", "lstmp"):
        return corpus.folder / "dev.scp"
    if recipe == "classifier":
        return class_folders(folder, sentences(8, 1, seed=1))
    return kaldi_directory(folder, sentences(8, 2, seed=1))


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("recipe", ["ctc", "seq2seq", "classifier", "hybrid", "lstmp"])
def test_a_recipe_has_the_cpus_losses(corpus, tmp_path, recipe, workers):
    data = data_for(recipe, corpus, tmp_path / "data")

    def train(name, **how):
        config = tmp_path / f"{name}.cntk"
        tutti("init", recipe, "--train", data, "--valid", data, "-o", config)
        return run(config, *BRIEF, workers=workers, **how)

    on_gpu, on_cpu = train("gpu", env=host(tmp_path, workers)), train("cpu")
    assert on_gpu.column("start", "kernels") == ["cuda"] != on_cpu.column("start", "kernels")
    for event in "epoch", "validation":
        assert len(on_cpu.column(event, "loss")) == 2
        assert on_gpu.column(event, "loss") == pytest.approx(on_cpu.column(event, "loss"), rel=1e-4)
