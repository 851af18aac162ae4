"""Training from Kaldi tables and NumPy arrays, and writing Kaldi archives."""

import gzip
import os
import re
import subprocess

import numpy as np
import pytest

from harness import TUTTI, Corpus, run, tutti
from tables import integers, kaldi, matrix, posterior, program, read_matrices, write_table

ONE_EPOCH = ["command=train", "makeMode=false", "train=[SGD=[maxEpochs=1]]"]


class Data:
    """The harness's corpus, also as a Kaldi data directory, and a model trained on its HTK form."""

    def __init__(self, folder):
        self.corpus = Corpus(folder / "htk")
        self.utterances = self.corpus.utterances["train"]
        self.frames = {key: frames for key, (frames, _) in self.utterances.items()}
        self.labels = {key: labels for key, (_, labels) in self.utterances.items()}
        self.folder = folder / "data"
        self.folder.mkdir()
        self.feats = write_table(self.folder / "feats.ark", self.each(matrix, self.frames))
        self.ali = self.folder / "ali.ark"
        write_table(self.ali, self.each(integers, dict(reversed(self.labels.items()))))
        self.hash = run(self.corpus.config, *ONE_EPOCH).column("epoch", "params_hash")

    @staticmethod
    def each(convert, values):
        return {key: convert(value) for key, value in values.items()}

    def train(self, tmp_path, features, labels, *more, reader="", **options):
        streams = f"features=[dim=24;{features}];labels=[labelDim=5;{labels}]"
        block = f"train=[reader={{{streams};readerType=Kaldi2Reader;{reader}}}]"
        out = f"OutputDir={tmp_path}"
        return run(self.corpus.config, *ONE_EPOCH, out, block, *more, **options)

    def write_arguments(self, streams, output, node="features", dim=24):
        writer = f"writer=[writerType=Kaldi2Writer;{node}=[dim={dim};{output}]]"
        reader = f"reader=[readerType=Kaldi2Reader;frameMode=false;{streams}]"
        block = f"write=[action=write;outputNodeNames={node};{reader};{writer}]"
        return ["run", self.corpus.config, "command=write", block]

    def delivered(self, tmp_path, features, labels=None, *more):
        """The frames, or else the labels, that the network is given."""
        streams = f"features=[dim=24;{features}]"
        node = ("features", 24)
        if labels:
            streams, node = f"{streams};labels=[labelDim=5;{labels}]", ("labels", 5)
        tutti(*self.write_arguments(streams, f'Kaldicmd="ark:{tmp_path}/out.ark"', *node), *more)
        found = read_matrices((tmp_path / "out.ark").read_bytes())
        return found if labels else self.each(lambda rows: rows[:, 8:16], found)

    @property
    def plain(self):
        return f"featureTable={self.feats}"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return Data(tmp_path_factory.mktemp("tables"))


def assert_same(found, expected, tolerance=0.0):
    assert list(found) == list(expected)
    for key, values in expected.items():
        np.testing.assert_allclose(found[key], values, rtol=0, atol=tolerance)


def hashes(result):
    return result.column("epoch", "params_hash")


def test_the_digits_train_the_same_model_from_htk_and_from_kaldi(shared, tmp_path):
    digits = shared / "data" / "digits"
    small = "train=[SimpleNetworkBuilder=[layerSizes=440:8:60]]"
    common = [digits / "digits.cntk", f"DataDir={digits}", f"OutputDir={tmp_path}", small]
    features = f"features=[dim=440;featureTable={digits}/kaldi/train.scp]"
    labels = f"labels=[labelDim=60;labelTable={digits}/kaldi/train.ali.ark]"
    reader = f"train=[reader={{readerType=HTKMLFReader;randomize=6000000;{features};{labels}}}]"
    assert hashes(run(*common, *ONE_EPOCH, reader)) == hashes(run(*common, *ONE_EPOCH)) != []


def test_every_form_trains_the_same_model(data, tmp_path):
    def text(frames):
        return (" [\n" + "\n".join(" ".join(map(str, row)) for row in frames) + " ]\n").encode()

    write_table(tmp_path / "text.ark", data.each(text, data.frames))
    hard = data.each(lambda labels: posterior([[(i, 1)] for i in labels]), data.labels)
    write_table(tmp_path / "post.ark", hard)
    (tmp_path / "feats.gz").write_bytes(gzip.compress((data.folder / "feats.ark").read_bytes()))
    for key, (frames, labels) in data.utterances.items():
        np.save(tmp_path / f"{key}.npy", frames.astype("f8"))
        np.save(tmp_path / f"{key}-y.npy", labels)
    (tmp_path / "x").write_text("".join(f"{key}.npy\n" for key in data.frames))
    (tmp_path / "y").write_text("".join(f"{key} {key}-y.npy\n" for key in data.frames))
    for features, labels in [
        (data.folder, data.ali),
        (f"{tmp_path}/text.ark", f"scp:{tmp_path}/post.scp"),
        (f"ark,s,cs:{tmp_path}/feats.gz", data.ali),
        (tmp_path / "x", tmp_path / "y"),
    ]:
        result = data.train(tmp_path, f'featureTable="{features}"', f'labelTable="{labels}"')
        assert hashes(result) == data.hash


def test_cntks_indirect_keys(data, tmp_path):
    lines = data.feats.read_text().splitlines()
    (tmp_path / "all.scp").write_text("\n".join(["unused missing.ark:0", *reversed(lines)]))
    (tmp_path / "rx").write_text("scp:all.scp\r\n")
    (tmp_path / "labels").write_text(f"ark:{data.ali}\n")
    (tmp_path / "states").write_text("0\n1\n2\n3\n4\n")
    counts = tmp_path / "counts"
    counts.write_text("".join(f"{key} {len(x)} \n" for key, x in data.frames.items()))
    features = f"scpFile={counts};rx={tmp_path}/rx;featureTransform=NO_FEATURE_TRANSFORM"
    labels = f"mlfFile={tmp_path}/labels;labelMappingFile={tmp_path}/states"
    (tmp_path / "dev.mlf").write_text(
        (data.corpus.folder / "dev.mlf").read_text().replace(" s", " ")
    )
    same_names = "train=[cvReader=[labels=[mlfFile=dev.mlf;labelMappingFile=states]]]"
    result = data.train(tmp_path, features, labels, same_names, cwd=tmp_path)
    assert hashes(result) == data.hash
    assert result.stderr.count("WARNING") == 1  # that the reader block is replaced

    (tmp_path / "states").write_text("4\n3\n2\n1\n0\n")
    late = data.each(lambda y: np.eye(5)[4 - np.r_[y[0], y[0], y[:-2]]], data.labels)
    data.train(tmp_path, features, labels, same_names, cwd=tmp_path)
    own_model = f"OutputDir={tmp_path}"
    assert_same(data.delivered(tmp_path, features, f"{labels};targets_delay=2", own_model), late)

    counts.write_text("train00 1\n")
    assert (
        "counts:1: 'train00' has 1 frames here"
        in data.train(tmp_path, features, labels, status=2).error
    )


def test_an4s_posteriors_are_its_alignments(shared, tmp_path):
    an4 = shared / "data" / "cntk" / "an4"
    names = (an4 / "state.list").read_text().split()
    mlf = tutti("dump", an4 / "glob_0000.mlf", "--json").objects
    posteriors = tutti("dump", an4 / "glob_0000.post", "--json").objects
    expected = {r["key"].split("/")[-1]: r["values"] for r in mlf}
    assert len(posteriors) == 948
    for record in posteriors:
        assert [names[i] for i in record["values"]] == expected[record["key"]]


def test_soft_posteriors_are_targets(data, tmp_path):
    targets = data.each(lambda y: np.eye(5)[y], data.labels)
    for key in list(targets)[1::3]:
        targets[key] = 0.75 * targets[key] + 0.125 * np.roll(targets[key], 1, axis=1)

    def pairs(rows):
        return posterior([[(i, row[i]) for i in np.flatnonzero(row)] for row in rows])

    write_table(tmp_path / "soft.ark", data.each(pairs, targets))
    write_table(tmp_path / "dense.ark", data.each(matrix, targets))
    labels = f"labelTable={tmp_path}/soft.ark"
    assert_same(data.delivered(tmp_path, data.plain, labels), targets)
    soft = data.train(tmp_path, data.plain, labels).column("epoch", "loss")
    dense = data.train(tmp_path, data.plain, f"dim=5;featureTable={tmp_path}/dense.ark")
    assert soft == pytest.approx(dense.column("epoch", "loss"), rel=1e-5)


def test_single_arrays(data, tmp_path):
    x = np.stack([frames[:20] for frames in data.frames.values()])
    y = np.stack([labels[:20] for labels in data.labels.values()])
    for features, labels in [(x, y), (x[:1], y[:1]), (x[0], y[0]), (x[:, :1], y[:, 0])]:
        np.save(tmp_path / "x.npy", features)
        np.save(tmp_path / "y.npy", labels)
        streams = f"featureTable={tmp_path}/x.npy", f"labelTable={tmp_path}/y.npy"
        found = np.concatenate(list(data.delivered(tmp_path, *streams).values()))
        np.testing.assert_array_equal(found.argmax(axis=1), labels.ravel())


def test_tokens_have_their_own_length(data, tmp_path):
    np.save(tmp_path / "x.npy", np.zeros((3, 6, 8)))
    np.save(tmp_path / "y.npy", [4, 0, 2])
    write_table(tmp_path / "y.ark", {"2": integers([3]), "0": integers([1, 1]), "1": b"2 0 4\n"})
    for table, tokens in [("y.npy", [[4], [0], [2]]), ("y.ark", [[1, 1], [2, 0, 4], [3]])]:
        labels = f"labelTable={tmp_path}/{table};labelType=tokens"
        found = data.delivered(tmp_path, f"featureTable={tmp_path}/x.npy", labels)
        assert [list(rows.argmax(axis=1)) for rows in found.values()] == tokens


def speakers_of(data, folder):
    speakers = {key: f"s{i % 3}" for i, key in enumerate(data.frames)}
    (folder / "feats.scp").write_text(data.feats.read_text())
    (folder / "utt2spk").write_text("".join(f"{k} {s}\n" for k, s in reversed(speakers.items())))
    return speakers


def test_cmvn(data, tmp_path):
    def stats(x):
        x = np.float64(x)
        return matrix([[*x.sum(axis=0), len(x)], [*(x * x).sum(axis=0), 0]], "DM")

    speakers = speakers_of(data, tmp_path)
    heard = {
        speaker: np.concatenate([x for key, x in data.frames.items() if speakers[key] == speaker])
        for speaker in set(speakers.values())
    }
    write_table(tmp_path / "cmvn.ark", data.each(stats, heard))
    (tmp_path / "global").write_bytes(stats(heard["s0"]))
    for keys, sample, with_variance in [
        ("cmvn=mean", lambda key: heard[speakers[key]], False),
        ("cmvn=meanVariance", lambda key: heard[speakers[key]], True),
        (f"cmvnStats={tmp_path}/global", lambda _: heard["s0"], False),
        (f"cmvn=meanVariance;{data.plain}", data.frames.get, True),
    ]:
        expected = {
            key: (x - sample(key).mean(axis=0)) / (sample(key).std(axis=0) if with_variance else 1)
            for key, x in data.frames.items()
        }
        assert_same(data.delivered(tmp_path, f"featureTable={tmp_path};{keys}"), expected, 1e-5)
    streams = f"featureTable={tmp_path}", f"labelTable={data.ali}"
    assert "cmvn.scp is not applied" in data.train(tmp_path, *streams).stderr
    (tmp_path / "utt2spk").write_text("train00 s0\ntrain01 nobody\n")
    error = data.train(tmp_path, f"{streams[0]};cmvn=mean", streams[1], status=2).error
    assert re.search("feats.scp:2: 'train01': .* no statistics for 'nobody'", error)


@pytest.mark.parametrize("by_speaker", [False, True])
@pytest.mark.parametrize("kind", ["mean", "meanVariance"])
def test_cmvn_agrees_with_kaldi(data, tmp_path, by_speaker, kind):
    speakers = speakers_of(data, tmp_path)
    lines = (" ".join([s, *(k for k in speakers if speakers[k] == s)]) for s in ["s0", "s1", "s2"])
    (tmp_path / "spk2utt").write_text("\n".join(lines) + "\n")
    feats, stats = f"scp:{data.feats}", f"ark:{tmp_path}/stats.ark"
    kaldi("compute-cmvn-stats", *[f"--spk2utt=ark:{tmp_path}/spk2utt"] * by_speaker, feats, stats)
    options = [f"--norm-vars={kind != 'mean'}", *[f"--utt2spk=ark:{tmp_path}/utt2spk"] * by_speaker]
    expected = read_matrices(kaldi("apply-cmvn", *options, stats, feats, "ark:-"))
    keys = f'{data.plain};cmvn={kind};cmvnStats="{stats}"'
    keys += f";utt2spk={tmp_path}/utt2spk" * by_speaker
    assert_same(data.delivered(tmp_path, keys), expected, 1e-6)


def test_commands_run_once_and_only_with_leave(data, tmp_path):
    runs = tmp_path / "runs"
    features = f'featureTable="ark:echo >>{runs}; cat {data.folder}/feats.ark |"'
    (tmp_path / "ali.1.gz").write_bytes(gzip.compress(data.ali.read_bytes()))
    labels = f'labelTable="ark:gunzip -c {tmp_path}/ali.*.gz |"'
    for attempt in [[], ["allowCommands=true"]]:
        assert (
            "--allow-commands" in data.train(tmp_path, features, labels, *attempt, status=2).error
        )
    assert not runs.exists()
    first = data.train(tmp_path, features, labels, "--allow-commands", workers=2)
    assert first.column("epoch", "samples") == [data.corpus.n_frames("train")]
    again = data.train(tmp_path, features, labels, "--allow-commands")
    assert hashes(again) == data.hash
    assert "spooled" not in again.stderr
    assert runs.read_text() == "\n"
    assert "--allow-commands" in data.train(tmp_path, features, labels, status=2).error

    (tmp_path / "ali.2.gz").write_bytes(gzip.compress(b"train05 1\n"))
    error = data.train(tmp_path, features, labels, "--allow-commands", status=2).error
    assert ":41: the key 'train05' is already on line 35" in error


def test_mistakes_are_explained(data, tmp_path):
    labels = f"labelTable={data.ali}"
    write_table(tmp_path / "ids.ark", {"train00": integers([1, 312])})
    lost = tmp_path / "lost.scp"
    lost.write_text("u u.mat\n")
    twice = tmp_path / "twice.scp"
    twice.write_text(data.feats.read_text() * 2)
    for streams, message in [
        ((data.plain, f"labelTable={tmp_path}/ids.ark"), "label 312.* ali-to-pdf is probably"),
        ((f"featureTable={twice}", labels), "twice.scp:41: .*'train00' is already on line 1;"),
        ((f"featureTable={data.ali}", labels), "found integers; read labels as a labelTable"),
        ((data.plain, f"labelTable={data.feats}"), "expected labels, but found a matrix"),
        ((f"scpFile={data.feats}", labels), r"\brx\b"),
        ((f"featureTable={data.corpus.folder}/train.scp", labels), "name it with scpFile"),
        ((data.plain, f"labelTable={data.corpus.folder}/train.mlf"), "name it with mlfFile"),
        ((f"featureTable={lost}", labels), "lost.scp:1: 'u': cannot open u.mat"),
        ((f"rx={data.feats}", labels), "expected a file that holds an rspecifier"),
        ((f"{data.plain};featureTransform=a.nnet", labels), "featureTransform"),
    ]:
        assert re.search(message, data.train(tmp_path, *streams, status=2).error)
    mistaken = f"train=[reader=[features=[scpFile={data.feats}]]]"
    error = run(data.corpus.config, mistaken, f"OutputDir={tmp_path}/new", status=2).error
    assert "name it with featureTable" in error


def test_keys_join_in_any_order_and_locale_and_are_written_whole(data, tmp_path):
    keys = ["1_2", "13_1", "1_4", "İı", "中文", "no\N{NO-BREAK SPACE}break", "sp0.9/a.b.c"]
    frames = {key: np.full((2, 8), 100 + i) for i, key in enumerate(keys)}
    labels = {key: [i % 5] * 2 for i, key in enumerate(keys)}
    features = f"featureTable={write_table(tmp_path / 'x.ark', data.each(matrix, frames))}"
    write_table(tmp_path / "y.ark", data.each(integers, dict(sorted(labels.items()))))
    assert_same(data.delivered(tmp_path, features), frames)
    found = data.delivered(tmp_path, features, f"labelTable={tmp_path}/y.ark")
    assert_same(found, data.each(lambda y: np.eye(5)[y], labels))


def scores(data, output):
    streams = f"features=[dim=24;{data.plain}]"
    return data.write_arguments(streams, output, "ScaledLogLikelihood", 5)


def test_every_kind_of_output(data, tmp_path):
    tutti(*scores(data, f'Kaldicmd="ark,scp:{tmp_path}/a.ark,{tmp_path}/a.scp"'))
    content = (tmp_path / "a.ark").read_bytes()
    expected = read_matrices(content)
    assert [len(x) for x in expected.values()] == [len(x) for x in data.frames.values()]
    piped = subprocess.run([TUTTI, *scores(data, 'Kaldicmd="ark:-"')], capture_output=True)
    assert (piped.returncode, piped.stdout) == (0, content)
    tutti(*scores(data, f'Kaldicmd="ark,t:| gzip >{tmp_path}/t.gz"'), "--allow-commands")
    for table in ["a.scp", "t.gz"]:
        records = tutti("dump", tmp_path / table, "--json").objects
        assert_same({r["key"]: np.float32(r["values"]) for r in records}, expected)

    listed = tmp_path / "list"
    listed.write_text("".join(f"{key} 1\n" for key in reversed(expected)))
    tutti(*scores(data, f'Kaldicmd="ark:{tmp_path}/a.ark";scpFile={listed}'))
    assert (tmp_path / "a.ark").read_bytes() == content
    listed.write_text("".join(f"{tmp_path}/each/{key}.ark 1\n" for key in expected))
    tutti(*scores(data, f"scpFile={listed}"))
    assert b"".join((tmp_path / f"each/{key}.ark").read_bytes() for key in expected) == content


def test_output_that_cannot_be(data, tmp_path):
    for wspecifier, flags, status, message in [
        ("ark:| cat", [], 2, "--allow-commands"),
        ("ark:| exit 3", ["--allow-commands"], 1, "exit status 3"),
        ("ark:-", ["--json"], 2, "cannot share standard output"),
        (f"ark:{data.folder}/feats.ark", [], 2, "would replace the input"),
        (f"{tmp_path}/a.ark", [], 2, "expected ark:FILE"),
        (f"ark,scp:-,{tmp_path}/a.scp", [], 2, "only point into a file"),
    ]:
        assert (
            message in tutti(*scores(data, f'Kaldicmd="{wspecifier}"'), *flags, status=status).error
        )
    assert os.listdir(tmp_path) == []
    talkative = tutti(*scores(data, 'Kaldicmd="ark:| wc -c"'), "--allow-commands", "--json")
    assert all("event" in record for record in talkative.objects)


def test_kaldi_reads_what_is_written(data, tmp_path):
    copy = f"ark:| {program('copy-feats')} ark:- ark:{tmp_path}/piped.ark"
    tutti(*scores(data, f'Kaldicmd="{copy}"'), "--allow-commands")
    for flags in ["ark,scp", "ark,t,scp"]:
        tutti(*scores(data, f'Kaldicmd="{flags}:{tmp_path}/a.ark,{tmp_path}/a.scp"'))
        for table in [f"ark:{tmp_path}/a.ark", f"scp:{tmp_path}/a.scp"]:
            assert kaldi("copy-feats", table, "ark:-") == (tmp_path / "piped.ark").read_bytes()
    assert list(read_matrices((tmp_path / "piped.ark").read_bytes())) == list(data.frames)


def test_a_damaged_spool_is_made_again(data, tmp_path):
    features = f'featureTable="ark:cat {data.folder}/feats.ark |"'
    arguments = [features, f"labelTable={data.ali}", "--allow-commands", f"cacheDir={tmp_path}"]
    assert hashes(data.train(tmp_path, *arguments)) == data.hash
    (copy,) = tmp_path.glob("spool/*/*")
    content = copy.read_bytes()
    for damaged in (content[:100] + bytes(100) + content[200:], content[:-100]):
        copy.write_bytes(damaged)
        assert hashes(data.train(tmp_path, *arguments)) == data.hash


@pytest.mark.parametrize("location", ["late.mat", "cat {folder}/late.mat |"])
def test_a_skipped_entry_is_taken_once_it_can_be_read(data, tmp_path, location):
    script = tmp_path / "feats.scp"
    line = f"train00 {location.format(folder=tmp_path)}"
    script.write_text(re.sub("^train00 .*", line, data.feats.read_text()))
    arguments = [f'featureTable="scp,p:{script}"', f"labelTable={data.ali}", "--allow-commands"]
    for _ in range(2):
        assert "skipped 1 of 40" in data.train(tmp_path, *arguments).stderr
    (tmp_path / "late.mat").write_bytes(matrix(data.frames["train00"]))
    assert hashes(data.train(tmp_path, *arguments)) == data.hash


@pytest.mark.parametrize("bad", ["feats.scp", "ali.txt"])
def test_a_no_break_space_after_a_key_is_named(data, tmp_path, bad):
    alignments = "".join(f"{key} {' '.join(map(str, v))}\n" for key, v in data.labels.items())
    for name, text in {"feats.scp": data.feats.read_text(), "ali.txt": alignments}.items():
        blank = "\N{NO-BREAK SPACE}" if name == bad else " "
        (tmp_path / name).write_text(text.replace("train02 ", f"train02{blank}"), "utf-8")
    streams = f"featureTable={tmp_path}/feats.scp", f"labelTable={tmp_path}/ali.txt"
    assert re.search(f"{bad}:3: .*no-break space", data.train(tmp_path, *streams, status=2).error)


def test_cmvn_that_differs_from_the_trainings_gets_a_warning(data, tmp_path):
    labels = f"labelTable={data.ali}"
    for cmvn in ("none", "mean"):
        streams = f"features=[dim=24;{data.plain};cmvn={cmvn}];labels=[labelDim=5;{labels}]"
        test = f"test=[reader={{readerType=Kaldi2Reader;{streams}}}]"
        result = data.train(tmp_path, f"{data.plain};cmvn=mean", labels, test, "command=train:test")
        assert ("has cmvn = none, but mean in training" in result.stderr) == (cmvn == "none")
        scores = f'Kaldicmd="ark:{tmp_path}/scores.ark"'
        for later in (
            ["run", data.corpus.config, test, "command=test"],
            data.write_arguments(streams, scores, "HLast", 5),
        ):
            log = tutti(*later, f"OutputDir={tmp_path}").stderr
            assert log.count("but the model is trained with mean") == (cmvn == "none")


def test_check_blames_an_odd_first_entry_and_reads_on_after_repeated_keys(data, tmp_path):
    frames = {**data.frames, "train00": data.frames["train00"][:, 1:]}
    script = write_table(tmp_path / "feats.ark", data.each(matrix, frames))
    (tmp_path / "keys").write_text("\n".join([*frames, "train01", "train02"]))
    features = f"features=[dim=24;rx=scp:{script};scpFile={tmp_path}/keys]"
    reader = f"{{readerType=Kaldi2Reader;{features};labels=[labelDim=5;labelTable={data.ali}]}}"
    result = tutti("check", data.corpus.config, f"train=[reader={reader}]", "--json", status=2)
    places = [text.split(": ")[0] for text in result.column("problem", "message")]
    assert places == [f"{tmp_path}/keys:41", f"{tmp_path}/keys:42", f"{script}:1"]
