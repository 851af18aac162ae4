#!/usr/bin/env bash
# Installs the Python package of the last commit in the three ways that users do, each into a fresh
# environment outside the checkout, and trains with it. Run through `./run wheels`.
set -euo pipefail
source scripts/packages.sh

root=$PWD
python=$(system_python)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH TUTTI_BUILD TUTTI_PYTHON TUTTI_MPI_MODULE
git clone --quiet "$root" source
cp source/examples/python/first.py .

# install ENVIRONMENT PIP_ARGUMENT...
install() {
    echo "== $*" >&2
    "$python" -m venv "$1"
    "$1/bin/pip" install --quiet "${@:2}"
}

# trains WORKERS COMMAND...: it must end as one worker did the first time, and write the model.
trains() {
    rm -f model.tutti
    printed=$("${@:2}")
    echo "$printed"
    reference=${reference:-$printed}
    echo "$printed $reference" | awk -v n="$1" '{ exit !($1 == n && ($3 - $6) ^ 2 < 1e-10) }'
    [[ -s model.tutti ]]
}

works_on_workers() {
    trains 1 "$1/bin/python" first.py
    trains 3 "$1/bin/tutti" launch -n 3 first.py
    "$1/bin/tutti" info model.tutti >/dev/null
}

install tools build
tools/bin/python -m build --outdir dist source >build.log || { cat build.log && exit 1; }
rm -rf source

install wheel dist/tutti_train-*-py3-none-*.whl
works_on_workers wheel

install git "git+file://$root"
works_on_workers git

CMAKE_ARGS="${CMAKE_ARGS:-} -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON -DTUTTI_CUDA=OFF" \
    install no-mpi dist/*.tar.gz
[[ -z $(find no-mpi -name 'tutti-*.so') ]]
trains 1 no-mpi/bin/python first.py
refusal=$(no-mpi/bin/tutti launch -n 2 first.py 2>&1) && exit 1
grep 'needs MPI' <<<"$refusal"

echo "The wheel, the git URL and the source package all train." >&2
