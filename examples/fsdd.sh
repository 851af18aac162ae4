#!/usr/bin/env bash
# Trains a recogniser on the Free Spoken Digit Dataset (CC BY-SA 4.0), and tests it.
#
#   examples/fsdd.sh OUTPUT_FOLDER [SOURCE]
#
# SOURCE is a folder that holds the recordings, at any depth, or the URL of a .tar.gz of them. By
# default the dataset is downloaded from its repository. TUTTI may name the command.
set -euo pipefail

DATASET=https://github.com/Jakobovski/free-spoken-digit-dataset/archive/26eb9aa.tar.gz
WORDS=(zero one two three four five six seven eight nine)

fail() {
    echo "$1" >&2
    exit 2
}

[[ $# -ge 1 && $# -le 2 && $1 != -* ]] || fail "usage: $0 OUTPUT_FOLDER [FOLDER_OR_URL]"
out=$1
source=${2:-$DATASET}
tutti=${TUTTI:-$(dirname "$0")/../build/tutti}
command -v "$tutti" >/dev/null || fail "there is no $tutti; ./run build makes it"
[[ ! -e $out/fsdd.cntk ]] || fail "$out has a run already; remove it, or choose another folder"

if [[ $source == *://* ]]; then
    command -v curl >/dev/null || fail "downloading needs curl; install it, or name a folder"
    mkdir -p "$out/download"
    curl --fail --location --silent --show-error --output "$out/fsdd.tar.gz" "$source"
    tar -xzf - -C "$out/download" <"$out/fsdd.tar.gz"
    source=$out/download
fi
[[ -d $source ]] || fail "$source is no folder and no URL"

# A recording is DIGIT_SPEAKER_TAKE.wav. The dataset's own test set is the takes from 0 to 4.
for set in train valid test; do
    mkdir -p "$out/$set"
    : >"$out/$set/wav.scp"
    : >"$out/$set/text"
done
while read -r path; do
    [[ ${path##*/} =~ ^(([0-9])_[^_\ ]+_([0-9]+))\.wav$ ]] || continue
    key=${BASH_REMATCH[1]} digit=${BASH_REMATCH[2]} take=$((10#${BASH_REMATCH[3]}))
    if ((take < 5)); then set="test"; elif ((take < 10)); then set=valid; else set=train; fi
    echo "$key $path" >>"$out/$set/wav.scp"
    echo "$key ${WORDS[digit]}" >>"$out/$set/text"
done < <(find -L "$(realpath -- "$source")" -name '*.wav' | LC_ALL=C sort)
for set in train valid test; do
    [[ -s $out/$set/text ]] || fail "$source lacks recordings for $set, named like 7_theo_32.wav"
done

"$tutti" init ctc --train "$out/train" --valid "$out/valid" -o "$out/fsdd.cntk"
"$tutti" run "$out/fsdd.cntk" -n 2
"$tutti" decode "$out/fsdd-run/model.tutti" "$out/test" >"$out/test.hypotheses"
