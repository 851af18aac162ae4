ACCEPTED = [
    {"a.ctf": "|x 1 2.5 |tag 3:1\n|tag 0:1 |x -1e3 0 |# a comment\n|x 0 0\t|tag 8:1", "frames": ""},
    {"a.ctf": "7 |x 1 2 |tag 1:0.5 4:2\n7 |x 3 4\n|x 5 6 |other 1\n8 |x 0 1 |tag 2:1 2:1\n"},
    {"a.ctf": "".join(f"{i // 3} |x {i} 1 |tag {i % 9}:1\r\n" for i in range(20))},
    {"a.ctf": "1 |x 1 2 |tag 1:1 |wide 16000000:1\n" * 40},  # 5 GB, were its rows dense
]
