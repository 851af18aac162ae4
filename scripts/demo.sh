#!/usr/bin/env bash
# Generates a corpus, trains on it with 2 workers and tests. Run through `./run demo`.
set -euo pipefail

folder=build/demo
rm -rf "$folder"
build/examples/make_corpus "$folder/data"
set -x
exec build/tutti run examples/demo.cntk DataDir="$folder/data" OutputDir="$folder" -n 2
