import json

from cases import wav

AUDIO = {"a.wav": wav()}
TEXTS = {"tokens": "no\nyes\n", **AUDIO}
RECORDING = {"id": "r", "sources": [{"type": "file", "channels": [0], "source": "a.wav"}]}
PART = {"id": "p", "start": 0.01, "duration": 0.01, "channel": 0}
CUT = {**PART, "type": "MonoCut", "recording": RECORDING, "supervisions": [{"text": "no yes"}]}
SUPERVISION = {**PART, "recording_id": "r", "text": "yes"}
NEMO = {"audio_filepath": "a.wav", "offset": 0.005, "duration": 0.02, "text": "no"}

ACCEPTED = [
    {"wav.scp": "a a.wav\r\nb\ta.wav:0\n", **AUDIO},
    {"wav.scp": "r a.wav", "segments": "a r 0 -1\nb r 0.01 0.3 0\nc r 0 9\n", **AUDIO},
    {"list": "a.wav\n./a.wav\n", **AUDIO},
    {"list": json.dumps(RECORDING), **AUDIO},
    {"list": json.dumps(NEMO) + "\n" + json.dumps({**NEMO, "id": "b"}), **TEXTS},
    {"list": json.dumps(CUT), **TEXTS},
    {"supervisions": json.dumps(SUPERVISION), "recordings": json.dumps(RECORDING), **TEXTS},
]
REFUSED = [
    ("--allow-commands", {"wav.scp": "a cat a.wav |", **AUDIO}),
    ("is already on line 1", {"wav.scp": "a a.wav\na a.wav", **AUDIO}),
    ("'Speed'", {"list": json.dumps({**RECORDING, "transforms": [{"name": "Speed"}]})}),
    ("need their recordings", {"supervisions": json.dumps(SUPERVISION)}),
]
