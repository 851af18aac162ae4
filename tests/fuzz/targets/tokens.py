from cases import htk

FEATURES = {"a.scp": "u=f[0,2]\nv=f[1,2]\n", "f": htk(3)}
WORDS = '#!MLF!#\n"*/u.lab"\none\ntwo\n.\n"*/v.lab"\n.\n'
LEVELS = '#!MLF!#\n"u.lab"\n0 1 w -3.5 one\n1 3 n -1\n.\n"v.lab"\n0 2 t 1e2 two 7\n.\n'

ACCEPTED = [
    {"text": "u one two one\nv\n", "tokens": "<eps> 0\none 1\ntwo 2\n", **FEATURES},
    {"a.mlf": WORDS, "tokens": "-\none\ntwo\n", **FEATURES},
    {"a.mlf": LEVELS, "tokens": "-\none\ntwo\n", **FEATURES},
]
