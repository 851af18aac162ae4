#!/usr/bin/env bash
# Synthesises strings of spoken digits with espeak-ng: speak_digits.sh FOLDER
# FOLDER gets the Kaldi data directories train, valid and test, which have no voice in common.
set -euo pipefail

folder=${1:?usage: speak_digits.sh FOLDER}

WORDS=(zero one two three four five six seven eight nine)
ACCENTS=(en en-us en-gb-x-rp en-gb-scotland en-gb-x-gbclan en-gb-x-gbcwmd en-029)
TRAIN_VOICES=(m1 m2 m3 m4 m5 m6 f1 f2 f3 f5 klatt klatt2 klatt4 croak Andy Annie Denis Gene Jacky
    Lee Mario Michael aunty boris iven iven2 john kaukovalta max michel norbert quincy rob steph
    steph2 travis)
VALID_VOICES=(Gene2 iven3 robert steph3)
TEST_VOICES=(m7 f4 klatt3 linda zac)

# Sets `drawn` to a number below $1. Bash's own RANDOM differs between its versions.
state=1
draw() {
    state=$(((state * 1103515245 + 12345) % 2147483648))
    drawn=$((state / 65536 % $1))
}

# say VOICE FILE prints the words that it said.
say() {
    local words=() n accent speed
    draw 4
    for ((n = drawn + 2; n > 0; n--)); do
        draw ${#WORDS[@]} && words+=("${WORDS[drawn]}")
    done
    draw ${#ACCENTS[@]} && accent=${ACCENTS[drawn]}
    draw 80 && speed=$((140 + drawn))
    draw 60
    espeak-ng -v "$accent+$1" -s "$speed" -p $((20 + drawn)) -w "$2" "${words[*]}" >&2
    echo "${words[*]}"
}

# speak SET UTTERANCES_A_VOICE VOICE...
speak() {
    local set=$folder/$1 voice i key
    mkdir -p "$set/audio"
    for voice in "${@:3}"; do
        for ((i = 10; i < 10 + $2; i++)); do
            key=$voice-$i
            echo "$key audio/$key.wav" >&3
            printf '%s ' "$key"
            say "$voice" "$set/audio/$key.wav"
        done
    done >"$set/text" 3>"$set/wav.scp"
}

speak train 20 "${TRAIN_VOICES[@]}"
speak valid 10 "${VALID_VOICES[@]}"
speak test 20 "${TEST_VOICES[@]}"
