"""`precision = "bf16"` from a config. test_gradient_exchange.py compares its steps with NumPy's."""

import pytest
from test_recurrent import outcome

from harness import read_safetensors, run, tutti

BF16 = "precision=bf16"
NO_FASTER = "emulate bf16, so it is no faster than float"


@pytest.mark.parametrize("isa", ["", "portable", "reference"])
def test_it_learns_as_float_does_and_says_when_it_is_emulated(corpus, isa):
    plain, mixed = (
        run(corpus.config, "makeMode=false", *more, env={"TUTTI_ISA": isa}) for more in ([], [BF16])
    )
    assert mixed.column("epoch", "loss") != plain.column("epoch", "loss")
    assert mixed.column("epoch", "loss") == pytest.approx(plain.column("epoch", "loss"), rel=5e-3)
    (name,), (kernels,) = plain.column("start", "kernels"), mixed.column("start", "kernels")
    with open("/proc/cpuinfo") as cpu:
        is_native = name == "avx512" and "avx512_bf16" in cpu.read()
    assert kernels == name + ("+bf16" if is_native else "+emulated-bf16")
    log = tutti("run", corpus.config, "command=test", BF16, env={"TUTTI_ISA": isa}).stderr
    assert f"{kernels} kernels" in log
    assert (NO_FASTER in log) != is_native


@pytest.mark.parametrize(("first", "then"), [("bf16", "float"), ("float", "bf16")])
def test_a_run_goes_on_in_the_other_precision(corpus, first, then):
    run(corpus.config, f"precision={first}", "train=[SGD=[maxEpochs=2]]")
    arrays, metadata = read_safetensors(corpus.model)
    assert (metadata["precision"], arrays["W0"].dtype) == ("float", "f4")
    assert (arrays["W0"].view("u4") & 0xFFFF).any()
    assert run(corpus.config, f"precision={then}").column("epoch", "epoch") == [3]


@pytest.mark.parametrize("mode", ["whole", "truncated"])
def test_an_lstm_learns_as_in_float_and_is_reproducible(corpus, mode):
    alone = outcome(corpus, mode, 1, "reproducible=true", BF16)
    assert outcome(corpus, mode, 3, "reproducible=true", BF16)[2] == alone[2]
    plain = outcome(corpus, mode, 1, "reproducible=true")
    assert alone[0] != plain[0]
    assert alone[0] == pytest.approx(plain[0], rel=1e-2)
