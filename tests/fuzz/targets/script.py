from cases import htk

FILES = {"b.scp": "u.x=v[0,0]\nw.x=v[1,1]\nv=v[2,2]\n", "v": htk(6), "u.fbank": htk(2, order="<")}

ACCEPTED = [
    {"a.scp": "w.fbank=v[1,5]\nu.fbank\n", **FILES},
    {"a.scp": "\ufeffdir/w=.../v[0,2]\r\n\r\n v[3,4] ".encode("utf-16-le"), **FILES},
]
REFUSED = [("a.scp:1", {"a.scp": "w=v[0,2000000000]\n", **FILES})]
