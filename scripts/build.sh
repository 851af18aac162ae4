# shellcheck shell=bash
# Configuring, compiling and running the C tests. Progress goes to standard error.

# configure FOLDER [CMAKE_OPTION...]. TUTTI_CMAKE_OPTIONS adds further options.
configure() {
    local folder=$1 options
    read -ra options <<<"${TUTTI_CMAKE_OPTIONS:-}"
    if [[ ! -f $folder/CMakeCache.txt ]] && has_command ninja; then
        options+=(-G Ninja)
    fi
    cmake -S . -B "$folder" --log-level=WARNING "${@:2}" "${options[@]}" >&2
}

# compile FOLDER TARGET...
compile() {
    cmake --build "$1" --parallel "$(nproc)" --target "${@:2}" >&2
}

# run_c_tests FOLDER
run_c_tests() {
    (cd "$1" && ctest --output-on-failure --no-tests=error --parallel "$(nproc)")
}
