from cases import htk

FEATURES = {"a.scp": "u.fb=f[0,2]\nv.fb=f[1,2]\n", "f": htk(3)}
NAMED = """#!MLF!#
"*/u.lab"
0 100000 a -7.5 word
100000 300000 b
.
"v.rec"
0 2 c
.
"""
NUMBERED = '#!MLF!#\n"u.lab"\n0 1 a 0\n1 3 b 2\n.\n"v.lab"\n0 200000 1\n.\n'

ACCEPTED = [
    {"a.mlf": NAMED, "states": "a\nb\nc\n", **FEATURES},
    {"a.mlf": NAMED, "states": "a\nb\nc\n", "targets": "a 01\nb 10\nc 11\n", **FEATURES},
    {"a.mlf": NUMBERED, **FEATURES},
]
REFUSED = [("exceed 16000000 frames", {"a.mlf": NUMBERED + "w\n0 2e14 1\n.\n", **FEATURES})]
