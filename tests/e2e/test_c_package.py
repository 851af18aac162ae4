"""C programs outside the checkout, built against an installation that has been moved."""

import re
import shlex
import shutil

import numpy as np
import pytest

import harness

BUILD = harness.TUTTI.parent
SPOKEN = [2, 0, 0, 3]


def call(*command, **options):
    return harness.finish(harness.start(command, **options)).stdout


def cached(setting):
    return re.search(rf"^{setting}:\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M)[1]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if cached("TUTTI_SANITIZE") == "ON":
        pytest.skip("a sanitised library needs a sanitised program")
    folder = tmp_path_factory.mktemp("package")
    call("cmake", "--install", BUILD, "--prefix", folder / "first")
    for name in ("train.c", "recognize.c"):
        shutil.copy(harness.ROOT / "examples" / name, folder)
    return (folder / "first").rename(folder / "moved")


def library(prefix):
    return next(prefix.glob("lib*/**/libtutti.a")).parent


def pkg_config(prefix, *options):
    env = {"PKG_CONFIG_PATH": str(library(prefix) / "pkgconfig")}
    return shlex.split(call("pkg-config", *options, "tutti", env=env))


def compile_with_pkg_config(prefix, source, *compiler):
    program = source.with_suffix("")
    call(*compiler, source, "-o", program, *pkg_config(prefix, "--cflags", "--libs"))
    return program


def recognize(program, model):
    frames = np.concatenate([np.outer([1, 1, 1, 1, 0, 0], np.eye(4)[word]) for word in SPOKEN])
    path = model.with_suffix(".f32")
    frames.astype(np.float32).tofile(path)
    return [int(word) for word in call("sh", "-c", '"$0" "$1" <"$2"', program, model, path).split()]


def losses(output):
    return [
        float(loss) for loss in re.findall(r"^Finished Epoch\[\d\]: loss = (\S+)", output, re.M)
    ]


def test_the_examples_build_with_pkg_config(prefix, tmp_path):
    train = compile_with_pkg_config(prefix, prefix.parent / "train.c", "cc")
    alone = losses(call(train, tmp_path / "alone"))
    together = losses(harness.mpiexec("-n", 2, train, tmp_path / "together").stdout)
    assert len(alone) == len(together) == 3
    assert together[0] == pytest.approx(alone[0], rel=1e-3)
    program = compile_with_pkg_config(prefix, prefix.parent / "recognize.c", "cc")
    assert recognize(program, tmp_path / "together") == SPOKEN
    assert "libtutti.so.0." in call("ldd", program)
    assert "mpi" not in " ".join(line.split()[0] for line in call("ldd", program).splitlines())


def test_the_examples_build_with_cmake(prefix, tmp_path):
    (prefix.parent / "CMakeLists.txt").write_text(
        """
        cmake_minimum_required(VERSION 3.16)
        project(user C)
        find_package(tutti 0.1 REQUIRED)
        add_executable(train train.c)
        target_link_libraries(train tutti::static)
        add_executable(recognize recognize.c)
        target_link_libraries(recognize tutti::tutti)
        """
    )
    generator = ["-G", cached("CMAKE_GENERATOR")]
    call("cmake", *generator, "-S", prefix.parent, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", tmp_path)
    assert "libtutti" not in call("ldd", tmp_path / "train")
    harness.mpiexec("-n", 2, tmp_path / "train", tmp_path / "model")
    assert recognize(tmp_path / "recognize", tmp_path / "model") == SPOKEN


def test_both_libraries_define_what_the_headers_declare_and_no_more(prefix):
    headers = " ".join(path.read_text() for path in (prefix / "include/tutti").iterdir())
    declared = set(re.findall(r"^TUTTI_API[^(;]*?(tutti_\w+)\(", headers, re.M))
    for option, name in (("-D", "libtutti.so"), ("-g", "libtutti.a")):
        listing = call("nm", option, "--defined-only", library(prefix) / name)
        assert set(re.findall(r"^\w+ \w (\S+)$", listing, re.M)) == declared


def test_the_installed_command_finds_its_module(prefix, corpus):
    command = [prefix / "bin/tutti", "run", corpus.config, "-n", 2, "--json"]
    assert harness.finish(harness.start(command)).column("start", "workers") == [2]


def test_the_headers_serve_cpp_and_set_no_signal_handler(prefix, tmp_path):
    if not shutil.which("c++"):
        pytest.skip("no C++ compiler")
    source = tmp_path / "user.cpp"
    source.write_text(
        """
        #include <signal.h>
        #include <tutti/tutti.h>
        int main() {
            tutti_job *job = nullptr;
            if (tutti_job_open(&job) != TUTTI_OK) return 1;
            for (int number = 1; number < 32; number++) {
                struct sigaction action = {};
                sigaction(number, nullptr, &action);
                if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) return 2;
            }
            return tutti_job_close(job, TUTTI_OK);
        }
        """
    )
    strict = ("-std=c++11", "-Wall", "-Wextra", "-pedantic", "-Werror")
    call(compile_with_pkg_config(prefix, source, "c++", *strict))


def test_jobs_run_on_the_callers_communicators(prefix, tmp_path):
    """Three processes form jobs of two and one, then one of all, and go on to use MPI."""
    mpicc = cached("MPI_C_COMPILER")
    source = tmp_path / "user.c"
    source.write_text(
        r"""
        #include <mpi.h>
        #include <tutti/tutti.h>
        static int count(MPI_Comm communicator) {
            tutti_job *job, *second;
            int32_t one = 1;
            if (tutti_job_open_on(MPI_Comm_c2f(communicator), &job) ||
                tutti_job_open_on(MPI_Comm_c2f(communicator), &second) == TUTTI_OK ||
                MPI_Barrier(communicator) ||
                tutti_job_close(job, tutti_job_all_reduce(job, &one, 1, TUTTI_INT32, TUTTI_SUM)))
                return -1;
            return one;
        }
        int main(void) {
            int level, rank;
            MPI_Comm part;
            MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
            MPI_Comm_rank(MPI_COMM_WORLD, &rank);
            MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &part);
            int some = count(part), all = count(MPI_COMM_WORLD);
            MPI_Barrier(MPI_COMM_WORLD);
            printf("%d:%d/%d\n", rank, some, all);
            return MPI_Finalize();
        }
        """
    )
    result = harness.mpiexec("-n", 3, compile_with_pkg_config(prefix, source, mpicc))
    assert sorted(result.stdout.split()) == ["0:2/3", "1:1/3", "2:2/3"]
