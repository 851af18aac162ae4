#!/usr/bin/env bash
# From synthetic speech to words, on 2 workers. Run through `./run demo`.
set -euo pipefail

MOST_ERRORS_PERCENT=10
folder=build/demo

say() {
    printf '\n== %s\n' "$1"
}

show_and_run() {
    echo "\$ $*" >&2
    "$@"
}

rm -rf "$folder"
say "Synthesising strings of digits in 45 voices"
examples/speak_digits.sh "$folder"

say "Writing a config"
show_and_run build/tutti init ctc --train "$folder/train" --valid "$folder/valid" \
    -o "$folder/digits.cntk"

say "Training on 2 workers, for half of the recipe's epochs"
show_and_run build/tutti run "$folder/digits.cntk" Epochs=25 -n 2 2>&1 |
    tee "$folder/log" | grep --line-buffered -vE '^(Starting|Saved) |\[Training\]'

say "Transcribing 5 voices that the model has not heard"
{ show_and_run build/tutti decode "$folder/digits-run/model.tutti" "$folder/test" \
    >"$folder/heard"; } 2>&1 | tee "$folder/errors"
echo
paste "$folder/test/text" "$folder/heard" | sed -n '1~20p' |
    while IFS=$'\t' read -r said heard; do
        read -r key said <<<"$said"
        read -r _ heard <<<"$heard"
        printf '%-10s said   %s\n%-10s heard  %s\n' "$key" "$said" "" "$heard"
    done

say "Making a page of the run"
show_and_run build/tutti report "$folder/digits-run"

rate=$(sed -n 's/^%WER \([0-9.]*\) .*/\1/p' "$folder/errors")
if [[ -z $rate ]] || ((${rate%.*} >= MOST_ERRORS_PERCENT)); then
    echo "FAILED: the word error rate is ${rate:-unknown}%, not under $MOST_ERRORS_PERCENT%" >&2
    exit 1
fi
say "Word error rate: $rate%, after $SECONDS s. The config is $folder/digits.cntk"
