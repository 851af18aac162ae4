import gzip
import struct

from cases import kaldi_matrix

COMPRESSED = b"\0BCM " + struct.pack("<ffii", 0, 1, 3, 3) + bytes(range(3 * 8 + 9))
FILES = {
    "a.ark": b"u " + kaldi_matrix(4, 3) + b"v [\n 1 2\n 3 4 ]\n",
    "b.gz": gzip.compress(kaldi_matrix(1, 2), mtime=0),
    "c": COMPRESSED,
}
SCRIPT = "u a.ark:2[1:5,0:1]\nv a.ark:67[1:1]\nw b.gz\nx c[:,1:2]\n"
SPEAKERS = {"utt2spk": "x s\nw s\nv s\nu s\n", "cmvn.ark": "s [\n 1 2 4\n 9 9 0 ]\n"}

ACCEPTED = [
    {"feats.scp": SCRIPT, **FILES},
    {"feats.scp": SCRIPT + "y none:3\n", "flags": "scp,p,s,cs", **FILES},
    {"feats.scp": SCRIPT, "counts": "x 3\nu 3\n", **SPEAKERS, **FILES},
]
REFUSED = [
    ("--allow-commands", {"feats.scp": "u cat a.ark |\n"}),
    ("ends before byte 18446744073709551615", {"feats.scp": f"u a.ark:{2**64 - 1}", **FILES}),
    ("only 4", {"feats.scp": f"u a.ark:2[0:{2**64 - 1}]", **FILES}),
    ("none of Kaldi's flags", {"feats.scp": SCRIPT, "flags": "scp,x"}),
]
