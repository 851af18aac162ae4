# shellcheck shell=bash disable=SC2034
# Finding and installing what tutti depends on. Things go by Debian's names, but are looked for by
# what they do, so that another compiler or another MPI is left in peace.

BUILD_PACKAGES=(gcc libc6-dev cmake ninja-build pkg-config libjansson-dev libxxhash-dev
    zlib1g-dev libsndfile1-dev libsoxr-dev libprotobuf-c-dev protobuf-c-compiler libopenmpi-dev
    openmpi-bin)
TEST_PACKAGES=(g++ libcmocka-dev python3-pytest python3-numpy python3-torch
    python3-cffi python3-mpi4py groff-base onnx onnxruntime tensorboard safetensors chromium)
LINT_PACKAGES=(g++ libcmocka-dev clang-format clang-tidy libomp-dev shellcheck python3-mypy
    python3-numpy ruff)
FUZZ_PACKAGES=(clang libclang-rt-dev libomp-dev llvm ccache python3)
CROSS_PACKAGES=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)

# What comes from PyPI, into .venv, on a release that does not package it.
pypi_name() {
    case $1 in
    ruff) echo ruff==0.14.0 ;;
    python3-torch) echo torch ;;
    onnx | onnxruntime | tensorboard | safetensors) echo "$1" ;;
    esac
}

has_command() {
    command -v "$1" >/dev/null
}

is_debian() {
    [[ -f /etc/debian_version ]] && has_command apt-get
}

# Debian's modules belong to /usr/bin/python3, whichever python3 comes first on PATH.
system_python() {
    if is_debian; then echo /usr/bin/python3; else echo python3; fi
}

project_python() {
    if [[ -n ${TUTTI_PYTHON:-} ]]; then
        echo "$TUTTI_PYTHON"
    elif [[ -x .venv/bin/python ]]; then
        echo "$PWD/.venv/bin/python"
    else
        system_python
    fi
}

has_module() {
    "$(project_python)" -c 'import importlib.util as u, sys; sys.exit(not u.find_spec(sys.argv[1]))' "$1"
}

# has_header COMPILER HEADER
has_header() {
    echo "#include <$2>" | "$1" -E -x c - >/dev/null
}

clang_has_openmp() {
    local tool
    tool=$(readlink -f "$(command -v clang-tidy || command -v clang)") &&
        compgen -G "${tool%/bin/*}/lib*/clang/*/include/omp.h" >/dev/null
}

is_present() {
    case $1 in
    gcc) has_command "${CC:-cc}" ;;
    g++) has_command c++ ;;
    libc6-dev) has_header "${CC:-cc}" stdio.h ;;
    ninja-build) has_command ninja || has_command make ;;
    libjansson-dev) pkg-config --exists jansson ;;
    libxxhash-dev) pkg-config --exists libxxhash ;;
    zlib1g-dev) pkg-config --exists zlib ;;
    libsndfile1-dev) pkg-config --exists sndfile ;;
    libsoxr-dev) pkg-config --exists soxr ;;
    libprotobuf-c-dev) pkg-config --exists libprotobuf-c ;;
    protobuf-c-compiler) has_command protoc-c ;;
    libcmocka-dev) pkg-config --exists cmocka ;;
    libopenmpi-dev) has_header mpicc mpi.h ;;
    openmpi-bin) has_command mpiexec ;;
    libomp-dev) clang_has_openmp ;;
    libclang-rt-dev) compgen -G "$(clang -print-resource-dir)/lib/*/libclang_rt.fuzzer*" >/dev/null ;;
    llvm) has_command llvm-symbolizer ;;
    python3-venv) "$(system_python)" -c 'import ensurepip' ;;
    python3-*) has_module "${1#python3-}" ;;
    onnx | onnxruntime | tensorboard | safetensors) has_module "$1" ;;
    ruff) has_command ruff || has_module ruff ;;
    gcc-aarch64-linux-gnu) has_command aarch64-linux-gnu-gcc ;;
    libc6-dev-arm64-cross) has_header aarch64-linux-gnu-gcc gnu/stubs-lp64.h ;;
    mpich) has_command mpiexec.mpich ;;
    libmpich-dev) has_header mpicc.mpich mpi.h ;;
    slurm-client) has_command sbatch ;;
    # Ubuntu has it only as a snap. Without it, the report's tests in a browser are skipped.
    chromium) has_command chromium || ! grep -qx ID=debian /etc/os-release ;;
    groff-base) has_command groff ;;
    iproute2) has_command tc ;;
    qemu-user) has_command qemu-aarch64 ;;
    *) has_command "$1" ;;
    esac 2>/dev/null
}

apt_get() {
    local sudo=()
    [[ $(id -u) -eq 0 ]] || sudo=(sudo)
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -y -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 "$@" >&2
}

is_packaged() {
    [[ $(LC_ALL=C apt-cache policy "$1") == *Candidate:\ [0-9]* ]]
}

install_from_pypi() {
    is_present python3-venv || apt_get install --no-install-recommends python3-venv
    if [[ -z ${TUTTI_PYTHON:-} && ! -x .venv/bin/python ]]; then
        "$(system_python)" -m venv --system-site-packages .venv
    fi
    # Debian's PyTorch was built against one major version of NumPy, which pip must not replace.
    local numpy=()
    if has_module numpy; then
        numpy=("numpy==$("$(project_python)" -c 'import numpy; print(numpy.__version__[0])').*")
    fi
    "$(project_python)" -m pip install --quiet "$@" "${numpy[@]}" >&2
}

install_packages() {
    local package from_apt=() from_pypi=()
    echo "Installing $*" >&2
    # One dead third-party source fails the update, but need not fail the installation.
    apt_get update || true
    for package in "$@"; do
        if [[ -n $(pypi_name "$package") ]] && ! is_packaged "$package"; then
            from_pypi+=("$(pypi_name "$package")")
        else
            from_apt+=("$package")
        fi
    done
    [[ ${#from_apt[@]} -eq 0 ]] || apt_get install --no-install-recommends "${from_apt[@]}"
    [[ ${#from_pypi[@]} -eq 0 ]] || install_from_pypi "${from_pypi[@]}"
}

# require PACKAGE... installs those that are missing or, where it cannot, names them and exits.
require() {
    local package missing=()
    for package in "$@"; do
        is_present "$package" || missing+=("$package")
    done
    if [[ ${#missing[@]} -eq 0 ]]; then
        return
    elif ! is_debian; then
        echo "Please install your system's equivalents of these Debian packages: ${missing[*]}" >&2
        exit 1
    elif [[ $(id -u) -ne 0 ]] && ! has_command sudo; then
        echo "Please have root run: apt-get install ${missing[*]}" >&2
        exit 1
    fi
    (
        flock 9 # apt refuses to run twice at once
        install_packages "${missing[@]}"
    ) 9<"${BASH_SOURCE[0]}"
}
