"""`tutti dump` tells each format from its content, and prints what the file holds."""

import gzip

import numpy as np
import pytest

from harness import read_htk, tutti, write_htk


def dump(path):
    return tutti("dump", path, "--json").objects


def saved(folder, content):
    path = folder / "data"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def test_floats_read_back_bit_for_bit(tmp_path):
    values = np.random.default_rng(0).integers(2**32, size=4000, dtype="u4").view("f4")
    values = np.append(values[np.isfinite(values)][:2998], np.float32([-0.0, 1e-45]))
    write_htk(tmp_path / "spk.1.mfc", values.reshape(-1, 3))
    (record,) = dump(tmp_path / "spk.1.mfc")
    assert record["key"] == "spk.1"
    assert np.array(record["values"], "f4").tobytes() == values.tobytes()


def test_script_and_labels(corpus):
    utterances = corpus.utterances["dev"]
    features, labels = dump(corpus.folder / "dev.scp"), dump(corpus.folder / "dev.mlf")
    assert [record["key"] for record in features] == list(utterances)
    for record in features:
        assert np.array_equal(np.float32(record["values"]), utterances[record["key"]][0])
    assert labels == [
        {"key": key, "values": [f"s{state}" for state in states]}
        for key, (_, states) in utterances.items()
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_labels_in_any_encoding(tmp_path, encoding):
    text = '#!MLF!#\r\n"*/é.lab"\r\n0 2 a"\\\r\n.\r\n"b.lab"\r\n0 200000 x 7\r\n.'
    assert dump(saved(tmp_path, text.encode(encoding))) == [
        {"key": "é", "values": ['a"\\', 'a"\\']},
        {"key": "b", "values": [7, 7]},
    ]


@pytest.mark.parametrize(
    "lines", ["one\n2", "one -3.5\r\n\r\n\t2 ", "0 one\n900 2", "w one\nah\nn\nt -1.5 two\nuw"]
)
def test_labels_without_times(tmp_path, lines):
    path = saved(tmp_path, f'#!MLF!#\n"*/a.lab"\n{lines}\n.\n"*/silent.lab"\n.\n')
    words = ["one", "two" if "two" in lines else "2"]
    assert dump(path) == [{"key": "a", "values": words}, {"key": "silent", "values": []}]


def test_kaldis_text(tmp_path):
    assert dump(saved(tmp_path, "a one\N{NO-BREAK SPACE}[noise]\r\nb\n")) == [
        {"key": "a", "values": ["one", "[noise]"]},
        {"key": "b", "values": []},
    ]


def test_ctf_streams_and_sequences(tmp_path):
    path = saved(tmp_path, "|# note\n7 |x 1 2 |y 0:1\n|x 3 4\n\n9 |y |x 5 6\n9 |y 2:0.1")
    assert dump(path) == [
        {"key": "7", "stream": "x", "values": [[1, 2], [3, 4]]},
        {"key": "7", "stream": "y", "values": [[1, 0, 0]]},
        {"key": "9", "stream": "x", "values": [[5, 6]]},
        {"key": "9", "stream": "y", "values": [[0, 0, 0], [0, 0, 0.1]]},
    ]


def test_text_for_people(tmp_path):
    assert tutti("dump", saved(tmp_path, "|x 1 0.5")).stdout == "0 |x (1 x 2)\n  1 0.5\n"
    assert tutti("dump", saved(tmp_path, '#!MLF!#\n"u"\n0 2 a\n.')).stdout == "u (2)\n  a a\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "data holds no data"),
        ("\na=gone.mfc", "data:2: cannot open gone.mfc"),
        ("my gone.mfc", "data:1: cannot open my gone.mfc"),
        ("|x 1\N{NO-BREAK SPACE}2", "holds a no-break space"),
        ("a a.wav", "tutti features"),
        (gzip.compress(b"#!MLF!#", mtime=0), "data is gzipped"),
        (b"PK\3\4" + bytes(40), "data is a ZIP file"),
        ("u [ 1,5 2 ]", "found '1,5'"),
        ("|x 1 2\n|x 1", "data:2: stream 'x': expected 2 values"),
        ("|x 99999999999:1", "data:1: stream 'x': expected an index below"),
        ('#!MLF!#\n"u"\n1 2 a\n.', "data:3: the labels of 'u' have a gap"),
        ('#!MLF!#\n"u"\n0 a\n1 2 b\n.', "data:3: expected 'start end state'"),
        ('#!MLF!#\n"u"\none\ntwo', "the labels of 'u', from line 2, lack their closing line"),
        (bytes.fromhex("00000002 000186a0 0004 0009 00000000"), "data is truncated"),
        (bytes.fromhex("00000001 000186a0 0004 0009 7fc00000"), "holds NaN in frame 0"),
    ],
)
def test_damage_is_named(tmp_path, content, message):
    assert message in tutti("dump", saved(tmp_path, content), "--json", status=2).error


def test_real_archive(shared):
    folder = shared / "data" / "digits" / "htk"
    frames = np.concatenate([np.float32(record["values"]) for record in dump(folder / "test.scp")])
    assert np.array_equal(frames, read_htk(folder / "test.fbank"))


@pytest.mark.parametrize("name", ["10x10_dense", "50x20_jagged_sequences_dense", "space_separated"])
def test_real_ctf_matches_cntk(shared, name):
    folder = shared / "data" / "cntk" / "ctf"
    rows = [row for record in dump(folder / f"{name}.txt") for row in record["values"]]
    expected = (folder / "expected" / f"{name}.txt").read_text().splitlines()
    assert sorted([float(f"{value:g}") for value in row] for row in rows) == sorted(
        [float(word) for word in line.split()] for line in expected
    )


def test_a_dot_need_not_start_an_extension(tmp_path):
    write_htk(tmp_path / "u.fea", np.ones((2, 3)))
    names = ["sp0.9-u0", "sp0.9-u1.fea", "take.2", "u.fb40"]
    script = saved(tmp_path, "".join(f"{name}={tmp_path}/u.fea\n" for name in names))
    assert [record["key"] for record in dump(script)] == ["sp0.9-u0", "sp0.9-u1", "take.2", "u"]


def test_a_model_is_left_to_info(corpus):
    tutti("run", corpus.config, "command=train")
    assert f"`tutti info {corpus.model}`" in tutti("dump", corpus.model, status=2).error
