"""BrainScript and NDL through the command: CNTK's own configs, and what all builders share."""

import numpy as np
import pytest

from harness import read_safetensors, run, tutti, write_htk

NO_SIMPLE = "speechTrain=[SimpleNetworkBuilder=default]"


def write_data(folder, scp, mlf, states, dim, n_states):
    """Two short utterances, whose frames show their states."""
    rng = np.random.default_rng(0)
    means, entries, lines = rng.normal(size=(n_states, dim)), [], ["#!MLF!#"]
    for key in "ab":
        labels = rng.permutation(np.arange(4).repeat(5))
        write_htk(folder / f"{key}.fbk", means[labels] + 0.1 * rng.normal(size=(20, dim)))
        entries.append(f"{key}.fbk={folder / key}.fbk[0,19]")
        spans = [f"{t * 100000} {(t + 1) * 100000} s{label}" for t, label in enumerate(labels)]
        lines += [f'"{key}.lab"', *spans, "."]
    (folder / scp).write_text("\n".join(entries))
    (folder / mlf).write_text("\n".join(lines))
    (folder / states).write_text("".join(f"s{i}\n" for i in range(n_states)))


@pytest.fixture
def an4(shared, tmp_path):
    """Runs one of CNTK's AN4 configs on generated features."""
    write_data(tmp_path, "glob_0000.scp", "glob_0000.mlf", "state.list", 33, 132)
    configs = shared / "data" / "cntk" / "configs"
    places = [f"{name}Dir={tmp_path}" for name in ("Data", "Run", "Output")]
    sgd = "speechTrain=[SGD=[epochSize=0; maxEpochs=3; minibatchSize=10; learningRatesPerMB=0.1]]"

    def runner(name, *more, command=run):
        common = *places, f"ConfigDir={configs}", "DeviceId=-1", sgd
        return command(configs / f"{name}.cntk", *common, *more, cwd=tmp_path)

    return runner


def assert_learns(result):
    losses = result.column("epoch", "loss")
    assert losses[-1] < 0.99 * losses[0]


def plain_twin(shared):
    """The config keeps this network under a key that no builder has, so an argument repeats it."""
    text = (shared / "data" / "cntk" / "configs" / "AN4_QuickE2E.cntk").read_text()
    fields = text.split("BrainScriptNetworkBuilder_plain = ")[1].split("SGD = [")[0]
    return f"speechTrain=[BrainScriptNetworkBuilder={fields}]"


def test_quick_e2e_equals_its_simple_twin_given_the_same_weights(an4, tmp_path):
    simple = an4("AN4_QuickE2E", f"speechTrain=[modelPath={tmp_path}/simple]")
    names = {f"{a}{i}": f"model.{i + 1}.{b}" for i in range(3) for a, b in ("WW", "Bb")}
    renamed = ":".join(f'"{old} -> {new}"' for old, new in names.items())
    start = f"startFrom={tmp_path}/simple.0", f"renameLayers={renamed}"
    script = an4("AN4_QuickE2E", NO_SIMPLE, *start)
    assert_learns(script)
    for field in ("loss", "metric"):
        assert script.column("epoch", field) == simple.column("epoch", field)
    theirs = read_safetensors(tmp_path / "simple")[0]
    ours = read_safetensors(tmp_path / "models" / "cntkSpeech.dnn")[0]
    names |= {"MeanOfFeatures": "model.0.mean", "InvStdOfFeatures": "model.0.invStdDev"}
    for old, new in names.items():
        np.testing.assert_array_equal(ours[new], theirs[old])


def test_hand_written_twins_even_draw_the_same_weights(an4, shared):
    simple = an4("AN4_QuickE2E").column("epoch", "loss")
    assert an4("AN4_QuickE2E", NO_SIMPLE, plain_twin(shared)).column("epoch", "loss") == simple
    assert an4("AN4_DNN", NO_SIMPLE, "makeMode=false").column("epoch", "loss") == simple


def test_the_inactive_network_of_block_momentum(an4):
    assert_learns(an4("AN4_BlockMomentum", NO_SIMPLE))


SMALL = "speechCreate=[BrainScriptNetworkBuilder=[innerCellDim=24; hiddenDim=16]]"


@pytest.mark.parametrize(
    ("selector", "truncated", "n_fused"),
    [(0, True, 0), (0, False, 0), (1, True, 0), (1, False, 3), (2, False, 6), (3, False, 6)],
)
def test_the_four_lstms_in_brainscript(an4, tmp_path, selector, truncated, n_fused):
    """The `else` of the second takes its LSTM along, so with layer norm there is none."""
    more = f"modelSelector={selector}", f"truncated={truncated}".lower(), SMALL
    sgd = f"momentumAsTimeConstant=0; learningRatesPerMB={2 if truncated else 0.1}"
    result = an4("AN4_LSTM_BrainScript", *more, f"speechTrain=[SGD=[{sgd}]]")
    assert_learns(result)
    assert "belongs to the else" in result.stderr
    assert tutti("info", tmp_path / "models" / "cntkSpeech.dnn").stdout.count(" lstm(") == n_fused


def test_check_and_bench_see_the_network_that_edit_would_save(an4, tmp_path):
    def command(name):
        return lambda *arguments, cwd: tutti(name, *arguments, cwd=cwd)

    an4("AN4_LSTM_BrainScript", "modelSelector=0", SMALL, command=command("check"))
    an4("AN4_LSTM_BrainScript", "modelSelector=0", SMALL, command=command("bench"))
    assert not (tmp_path / "models").exists()


def test_the_lstm_in_ndl(an4):
    result = an4(
        "AN4_LSTM_NDL",
        "speechTrain=[SGD=[maxEpochs=2; minibatchSize=20; momentumPerMB=0; learningRatesPerMB=5]]",
    )
    assert_learns(result)
    first, later = 363 + 512, 512 + 512
    per_layer = [4096 * (inputs + 1) + 3 * 1024 + 512 * 1024 for inputs in (first, later, later)]
    assert result.column("start", "parameters") == [sum(per_layer) + 132 * 513]


def test_the_dnn_in_ndl(shared, tmp_path):
    lists = "TIMIT.train.scp.fbank.fullpath.rnn", "TIMIT.train.align_cistate.mlf.cntk"
    write_data(tmp_path, *lists, "TIMIT.statelist", 72, 183)
    configs = shared / "data" / "cntk" / "configs"
    places = [f"{name}Dir={tmp_path}" for name in ("Exp", "Scp", "Mlf")]
    sgd = "TIMIT_TrainNDL=[SGD=[maxEpochs=3]]"
    result = run(configs / "TIMIT_NDL.cntk", *places, f"NdlDir={configs}", "DeviceNumber=-1", sgd)
    assert_learns(result)
    assert "CE.SM = " in result.stderr
    assert "WARNING" not in result.stderr


NDL = """
features = Input(24) ; labels = Input(5)
H = SBFF(MeanVarNorm(features), 16, 0)
Affine(in, rows) {
    W = Parameter(rows, 0) ; B = Parameter(rows, init=fixedValue)
    P = Plus(Times(W, in), B)
}
z = Pass(Affine(H.Eh, 5), tag=output)
ce = CrossEntropyWithSoftmax(labels, z, tag=criterion)
square = SquareError(labels, z)
err = ErrorPrediction(labels, z, tag=evaluation)
"""
BRAINSCRIPT = """
features = Input {24} ; labels = Input {5}
slow = 1
model = {
    hidden = DenseLayer {16, activation = Sigmoid, learningRateMultiplier = slow}
    out = LinearLayer {5}
}
z = model.out (model.hidden (MeanVarNorm (features)))
ce = CrossEntropyWithSoftmax (labels, z)
square = SquareError (labels, z)
err = ClassificationError (labels, z)
criterionNodes = (ce) ; evaluationNodes = (err : square) ; outputNodes = (z)
"""
BUILDERS = {
    "ndl": f"NDLNetworkBuilder=[run=net; net=[{NDL}]]",
    "brainscript": f"BrainScriptNetworkBuilder={{{BRAINSCRIPT}}}",
}


def use(corpus, builder):
    with corpus.config.open("a") as config:
        config.write(f"train=[SimpleNetworkBuilder=default; {BUILDERS[builder]}]\n")


@pytest.mark.parametrize("builder", BUILDERS)
def test_a_run_resumes_and_its_nodes_are_found_by_name(corpus, builder):
    use(corpus, builder)
    assert "WARNING" not in tutti("check", corpus.config).stderr
    whole = run(corpus.config, f"modelPath={corpus.folder}/whole")
    assert_learns(whole)
    run(corpus.config, "train=[SGD=[maxEpochs=2]]")
    resumed = run(corpus.config)
    assert resumed.column("epoch", "params_hash") == whole.column("epoch", "params_hash")[2:]

    other = run(corpus.config, "makeMode=false", "trainCriterionNodeName=square", "command=train")
    assert "[Training] square = " in other.stderr
    error = run(corpus.config, "command=test", "evalNodeNames=squar", status=2).error
    assert "the nearest is 'square'" in error
    run(corpus.config, "command=test", "test=[action=write]", f"outputPath={corpus.folder}/o")
    assert np.loadtxt(corpus.folder / "o.z").shape == (corpus.n_frames("test"), 5)


def test_further_evaluation_nodes_are_reported_on_any_number_of_workers(corpus):
    use(corpus, "brainscript")
    alone, together = (run(corpus.config, "makeMode=false", workers=n) for n in (1, 2))
    assert together.column("epoch", "loss") == pytest.approx(alone.column("epoch", "loss"))
    assert all(0 < metric < 1 for metric in alone.column("epoch", "metric"))
    assert "; square = " in together.stderr


@pytest.mark.parametrize("rule", ["gradUpdateType=None", "gradUpdateType=AdamW"])
def test_a_multiplier_scales_one_layers_step_and_stays_in_the_model(corpus, rule):
    use(corpus, "brainscript")
    one_step = f"train=[SGD=[epochSize=64; maxEpochs=1; L2RegWeight=0.01; {rule}]]"

    def steps(name, *more):
        path = corpus.folder / name
        run(corpus.config, "command=train", f"modelPath={path}", one_step, *more)
        before, after = read_safetensors(f"{path}.0")[0], read_safetensors(path)[0]
        return [after[key] - before[key] for key in ("model.hidden.W", "model.out.W")]

    hidden, out = steps("plain")
    assert np.abs(hidden).max() > 1e-3
    for slow in (0.25, 0):
        found = steps(f"m{slow}", f"train=[BrainScriptNetworkBuilder=[slow={slow}]]")
        np.testing.assert_allclose(found[0], slow * hidden, atol=2e-7)
        np.testing.assert_allclose(found[1], out, atol=2e-7)
    adapted = steps("adapted", "train=[action=adapt]", f"origModelFileName={corpus.folder}/m0")
    assert not adapted[0].any()
    assert adapted[1].any()


def test_a_network_along_time_is_refused_in_frame_mode(corpus):
    use(corpus, "brainscript")
    tdnn = "train=[BrainScriptNetworkBuilder=[z = TDNNLayer {5, 3} (features)]]"
    assert "its node 'z.window' (window); set frameMode" in run(corpus.config, tdnn, status=2).error
