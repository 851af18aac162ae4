"""A hybrid model's scores, piped into Kaldi's decoder."""

import subprocess

import pytest

from harness import TUTTI, finish, run, start
from tables import program

WRITE = """write = [
    action = "write"
    outputNodeNames = ScaledLogLikelihood
    reader = [ readerType = "Kaldi2Reader"; features = [ dim = 440; featureTable = "{table}" ] ]
    writer = [ writerType = "Kaldi2Writer"; ScaledLogLikelihood = [ dim = 60; Kaldicmd = "ark:-" ] ]
]"""


@pytest.mark.long
def test_kaldi_decodes_the_test_digits(shared, tmp_path):
    decoder, digits = program("latgen-faster-mapped"), shared / "data" / "digits"
    kaldi = digits / "kaldi"
    config = digits / "digits.cntk", f"DataDir={digits}", f"OutputDir={tmp_path}"
    run(*config, "command=train", "--threads", 1, timeout=1200)

    write = WRITE.format(table=kaldi / "test.scp")
    scores = start([TUTTI, "run", *config, "command=write", write], stderr=subprocess.DEVNULL)
    graph = kaldi / "final.mdl", kaldi / "HCLG.fst"
    command = [decoder, "--acoustic-scale=0.1", *graph, "ark:-", "ark:/dev/null", "ark,t:-"]
    decoded = subprocess.run(command, stdin=scores.stdout, capture_output=True, check=True)
    finish(scores)

    def lines(content):
        return {key: words for key, *words in map(str.split, content.splitlines())}

    numbers = lines((kaldi / "words.txt").read_text())
    references = lines((digits / "wav" / "test" / "text").read_text())
    said = lines(decoded.stdout.decode())
    n_right = sum(said.get(key) == numbers[word] for key, (word,) in references.items())
    print(f"{n_right} of {len(references)} digits are right")
    assert len(references) == 300 and n_right >= 291
