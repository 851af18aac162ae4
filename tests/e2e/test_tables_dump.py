"""`tutti dump` of Kaldi tables and NumPy arrays."""

import gzip
import re
import subprocess

import numpy as np
import pytest

from harness import TUTTI, tutti
from tables import integers, kaldi, matrix, posterior, read_matrices, write_table

FRAMES = np.random.default_rng(0).normal(size=(98, 5)).astype("f4")


def dump(*arguments):
    return {r["key"]: r["values"] for r in tutti("dump", *arguments, "--json").objects}


def refusal(*arguments):
    return tutti("dump", *arguments, status=2).error


def assert_same(found, expected, tolerance=0.0):
    assert list(found) == list(expected)
    for key, values in expected.items():
        assert np.shape(found[key]) == np.shape(values)
        np.testing.assert_allclose(np.float32(found[key]), np.float32(values), rtol=tolerance)


def text_matrices(path):
    records = re.findall(r"(\S+) +\[(.*?)\]", path.read_text(), re.DOTALL)
    return {key: np.loadtxt(rows.strip().splitlines()) for key, rows in records}


def test_every_sample_decodes_to_kaldis_reading(shared):
    folder = shared / "data" / "digits" / "samples"
    plain = text_matrices(folder / "text.ark")
    labels = {"ali", "post", "post-soft"}
    tables = [p for p in [*folder.glob("*.ark"), *folder.glob("*.scp")] if p.stem not in labels]
    assert len(tables) == 19
    for path in tables:
        expected = path.with_suffix(".expected.txt")
        assert_same(dump(path), text_matrices(expected) if expected.exists() else plain, 6e-7)
    for key, values in plain.items():
        assert_same(dump(folder / "htk" / f"{key}.fbank"), {key: values}, 6e-7)

    lines = [line.split() for line in (folder / "ali.expected.txt").read_text().splitlines()]
    for name in ["ali.ark", "ali.expected.txt", "post.ark", "post.expected.txt"]:
        assert dump(folder / name) == {key: list(map(int, rest)) for key, *rest in lines}
    soft = dump(folder / "post-soft.ark")
    for line in (folder / "post-soft.expected.txt").read_text().splitlines():
        frames = re.findall(r"\[(.*?)\]", line)
        found = np.array(soft[line.split()[0]])
        expected = np.zeros((len(frames), found.shape[1]))
        for row, pairs in zip(expected, map(str.split, frames), strict=True):
            row[list(map(int, pairs[::2]))] = list(map(float, pairs[1::2]))
        np.testing.assert_allclose(found, expected, rtol=6e-7)


def test_all_forms_mix_in_one_archive(tmp_path):
    forms = {
        "fm": (matrix([[1, 2], [3, 4]]), [[1, 2], [3, 4]]),
        "text": (b" [\n  1 2\n  3 4.5 ]\n", [[1, 2], [3, 4.5]]),
        "dm": (matrix([[0.1, 1e300]], "DM"), [[0.1, 1e300]]),
        "ali": (integers([4, 4, -7]), [4, 4, -7]),
        "fv": (matrix([1, 2.5], "FV"), [1, 2.5]),
        "hard": (posterior([[(4, 1)], [(8, 1)]]), [4, 8]),
        "none": (b"\n", []),
        "dv": (matrix([0.1], "DV"), [0.1]),
        "vector": (b" [ 1 2 3 ]\n", [1, 2, 3]),
        "soft": (posterior([[(2, 0.5), (0, 0.25)], []], "d"), [[0.25, 0, 0.5], [0, 0, 0]]),
        "numbers": (b"4 4 7 \n", [4, 4, 7]),
        "groups": (b"[ 1 1 ] [ 0 0.5 2 0.5 ]\n", [[0, 1, 0], [0.5, 0, 0.5]]),
        "empty": (matrix(np.zeros((0, 0))), []),
        "nothing": (integers([]), []),
    }
    archive = tmp_path / "mixed.ark"
    script = write_table(archive, {key: form for key, (form, _) in forms.items()})
    packed = tmp_path / "packed"
    packed.write_bytes(gzip.compress(archive.read_bytes()))
    backwards = tmp_path / "backwards.scp"
    lines = script.read_text().replace(str(archive), "packed").splitlines()
    backwards.write_text("\n".join(reversed(lines)))
    expected = {key: values for key, (_, values) in forms.items()}
    for table in [archive, script, packed, backwards, f"ark,s,cs:{archive}", f"scp,p:{script}"]:
        assert dump(table) == expected
    assert dump(f"ark:gunzip -c {packed} |", "--allow-commands") == expected
    piped = subprocess.run(
        [TUTTI, "dump", "-"], input=packed.read_bytes(), capture_output=True, check=True
    )
    assert piped.stdout.decode() == tutti("dump", archive).stdout


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_text_as_people_save_it(tmp_path, encoding):
    path = tmp_path / "an été.txt"
    path.write_bytes("ç\t[ \r\n 1\t2 \r\n\r\n 3 4]\r\n\r\n中𝄞 5 6\r\nz [ 7 ]".encode(encoding))
    assert dump(f"ark:{path}") == {"ç": [[1, 2], [3, 4]], "中𝄞": [5, 6], "z": [7]}
    write_table(tmp_path / "a é.ark", {"u": matrix([[1]])})
    path.write_bytes("\r\nu\ta é.ark:2 \r\n".encode(encoding))
    assert dump(path) == {"u": [[1]]}


RANGES = {
    "[3:5]": np.s_[3:6],
    "[0:0,1:3]": np.s_[:1, 1:4],
    "[:,4:4]": np.s_[:, 4:],
    "[90:100]": np.s_[90:],
}


def test_ranges_include_their_end(tmp_path):
    write_table(tmp_path / "a.ark", {"u": matrix(FRAMES)})
    script = tmp_path / "ranges.scp"
    script.write_text("".join(f"{text} a.ark:2{text}\n".replace("[", "u", 1) for text in RANGES))
    result = tutti("dump", f"scp:{script}", "--json")
    for record, part in zip(result.objects, RANGES.values(), strict=True):
        np.testing.assert_array_equal(np.float32(record["values"]), FRAMES[part])
    assert "1 ranges end up to 3 rows too late" in result.stderr
    for text in ["[90:101]", "[98:98]", "[0:1,0:5]", "[5:3]", "[3]"]:
        script.write_text(f"u a.ark:2{text}\n")
        assert "ranges.scp:1: 'u': " in refusal(script)


@pytest.mark.parametrize("method", [1, 2, 3, 5])
def test_compression_and_ranges_agree_with_kaldi_to_the_bit(tmp_path, method):
    write_table(tmp_path / "a.ark", {"long": matrix(FRAMES), "short": matrix(FRAMES[:6])})
    archive, script = tmp_path / "c.ark", tmp_path / "c.scp"
    options = ["--compress=true", f"--compression-method={method}"]
    kaldi("copy-feats", *options, f"ark:{tmp_path}/a.ark", f"ark,scp:{archive},{script}")
    if method == 1:
        assert re.findall(rb"\0B(CM\d?) ", archive.read_bytes()) == [b"CM", b"CM2"]
    place = script.read_text().split()[1]
    with script.open("a") as lines:
        lines.writelines(f"part{i} {place}{text}\n" for i, text in enumerate(RANGES))
    assert_same(dump(script), read_matrices(kaldi("copy-feats", f"scp:{script}", "ark:-")))


def test_archives_beyond_4_gib(tmp_path):
    rows = 2**27 + 1
    with (tmp_path / "big.ark").open("wb") as archive:
        archive.write(b"big " + matrix(np.zeros((1, 8)))[:6] + rows.to_bytes(4, "little"))
        archive.write(b"\4\10\0\0\0")
        archive.seek((rows - 1) * 32, 1)
        archive.write(np.arange(8, dtype="<f4").tobytes() + b"u ")
        offset = archive.tell()
        archive.write(matrix([[7]]))
    assert offset > 2**32
    (tmp_path / "a.scp").write_text(f"u big.ark:{offset}\nv big.ark:4[{rows - 1}:{rows - 1}]\n")
    assert dump(tmp_path / "a.scp") == {"u": [[7]], "v": [list(range(8))]}


def test_commands_need_leave_and_must_succeed(tmp_path):
    (tmp_path / "u.mat").write_bytes(matrix([[1, 2]]))
    script, mark = tmp_path / "a.scp", tmp_path / "ran"
    script.write_text(f"a u.mat\nb touch {mark}; cat {tmp_path}/u.mat |\n")
    assert re.search("a.scp:2: .*--allow-commands", refusal(script))
    assert not mark.exists()
    assert dump(script, "--allow-commands") == {"a": [[1, 2]], "b": [[1, 2]]}
    for size in [10, 100]:
        script.write_text(f"a u.mat\nb head -c {size} {tmp_path}/u.mat; exit 1 |\nc u.mat\n")
        assert re.search("a.scp:2: .*exit status 1", refusal(script, "--allow-commands"))


def test_damage_is_named_and_p_skips_it(tmp_path):
    archive = tmp_path / "a.ark"
    script = write_table(archive, {"a": matrix([[1]]), "b": matrix(FRAMES)})
    archive.write_bytes(archive.read_bytes()[:-1])
    for table in [archive, script]:
        assert re.search(":2: 'b': .*inside its 98 x 5 values", refusal(table))
    for table in [f"ark,p:{archive}", f"scp,p:{script}"]:
        assert dump(table) == {"a": [[1]]}
        assert "skipped" in tutti("dump", table).stderr
    archive.write_bytes(b"\0B<TransitionModel> <Topology> ")
    assert "'<TransitionModel>' is no matrix" in refusal(archive)
    archive.write_bytes(b"a " + matrix([[1, np.nan]]))
    assert "value 1 of frame 0" in refusal(archive)


def test_numpy_arrays(tmp_path):
    whole = np.arange(-6, 6).reshape(3, 4)
    arrays = {f"t{i}": (whole / 8).astype(t) for i, t in enumerate(["<f2", ">f4", "<f4", ">f8"])}
    arrays |= {t[1:]: whole.astype(t) for t in ["|i1", ">i2", "<i4", "<i8", "<u2", "|b1"]}
    arrays |= {"fortran": np.asfortranarray(FRAMES), "flat": np.arange(5)}
    for key, values in arrays.items():
        with (tmp_path / f"{key}.npy").open("wb") as file:
            np.lib.format.write_array(file, values, (len(key) % 3 + 1, 0))
    (tmp_path / "bare").write_text("".join(f"{key}.npy\n" for key in arrays))
    assert_same(dump(tmp_path / "bare"), arrays)
    (tmp_path / "keyed").write_text("a fortran.npy[2:4,1:2]\n")
    assert_same(dump(tmp_path / "keyed"), {"a": FRAMES[2:5, 1:3]})
    assert dump(tmp_path / "flat.npy") == {"flat": [0, 1, 2, 3, 4]}
    for order in "CF":
        stack = np.asarray(FRAMES.reshape(7, 14, 5), order=order)
        np.save(tmp_path / "stack.npy", stack)
        assert_same(dump(tmp_path / "stack.npy"), {str(i): part for i, part in enumerate(stack)})
    np.save(tmp_path / "pickle.npy", np.array([[1], None], object))
    assert "the type '|O', not plain numbers" in refusal(tmp_path / "pickle.npy")
