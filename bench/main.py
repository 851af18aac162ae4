"""Run one of tutti's benchmarks, and print its table in Markdown."""

import argparse

import steps


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    add = parser.add_argument
    add(
        "benchmark",
        nargs="?",
        default="steps",
        choices=["steps", "reproducible"],
        help="steps: beside PyTorch (the default); reproducible: what that mode costs",
    )
    add("--models", nargs="+", choices=list(steps.MODELS), default=list(steps.MODELS))
    add("--cores", nargs="+", type=int, default=[1, 2], help="threads, or workers")
    add("--rounds", type=int, default=3, help="turns that each side takes")
    args = parser.parse_args()
    if args.benchmark == "steps":
        steps.beside_pytorch(args.models, args.cores, args.rounds)
    else:
        steps.cost_of_reproducibility(args.models, args.cores, args.rounds)


if __name__ == "__main__":
    main()
