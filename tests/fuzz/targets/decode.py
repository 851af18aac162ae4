from cases import htk

TABLE = {"data": "u [ 0 9 0 0\n0 0 9 0\n0 9 0 1 ]\nv [ 5 0 0 0 ]\n", "tokens": "</s>\na\n<space>\n"}
HTK = {"data": "u=f[0,2]\nv=f[1,2]\n", "f": htk(3, 4), "tokens": "</s> 0\none 1\ntwo 2\n"}

ACCEPTED = [
    TABLE | {"words": "a\naa 2\nb\n", "references": "u a é\nv\n"},
    TABLE | {"references": '{"audio_filepath": "u.wav", "text": "a a"}\n'},
    HTK | {"words": "two\n", "references": '#!MLF!#\n"*/u.lab"\none\n.\n'},
]
REFUSED = [
    ("some failed", HTK | {"data": "u=f[0,2]\nv=missing\n"}),
    ("some failed", TABLE | {"references": "u a\nw a\n"}),
    ("no utterance has a reference", TABLE | {"references": "w a\n"}),
    ("some failed", TABLE | {"data": "u [ 0 nan 0 0 ]\n"}),
]
