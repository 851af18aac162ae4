"""Run one of tutti's benchmarks, and print its table in Markdown."""

import argparse
import sys

import methods
import network
import ranks
import steps
import synthetic


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    benchmarks = parser.add_subparsers(dest="benchmark", required=True)
    timed = [
        ("steps", "whole training steps beside PyTorch (the default)"),
        ("reproducible", "what reproducible mode costs"),
    ]
    for name, summary in timed:
        add = benchmarks.add_parser(name, help=summary).add_argument
        add("--models", nargs="+", choices=list(steps.MODELS), default=list(steps.MODELS))
        add("--cores", nargs="+", type=int, default=[1, 2], help="threads, or workers")
        add("--rounds", type=int, default=3, help="turns that each side takes")
        if name == "steps":
            add("--precision", choices=["fp32", "bf16"], default="fp32")
    trained = benchmarks.add_parser("methods", help="error and bytes of each method of exchange")
    trained.add_argument("arguments", nargs="+", metavar="CONFIG [key=value]")
    add = benchmarks.add_parser("network", help="two hosts on a slow link, beside DDP").add_argument
    add("--links", nargs="+", choices=list(network.LINKS), default=list(network.LINKS))
    add("--methods", nargs="+", choices=list(synthetic.METHODS), help="instead of each link's own")
    add("--hooks", nargs="*", choices=["none", "fp16", "powersgd"], help="of DDP; may be empty")
    add = benchmarks.add_parser("ranks", help="bytes and memory on many workers").add_argument
    add("--workers", type=int, choices=[2**k for k in range(1, 11)], default=32)

    args = parser.parse_args(sys.argv[1:] or ["steps"])
    if args.benchmark == "steps":
        table = steps.in_bf16 if args.precision == "bf16" else steps.beside_pytorch
        table(args.models, args.cores, args.rounds)
    elif args.benchmark == "reproducible":
        steps.cost_of_reproducibility(args.models, args.cores, args.rounds)
    elif args.benchmark == "network":
        network.compare(args.links, args.methods, args.hooks)
    elif args.benchmark == "ranks":
        ranks.compare(args.workers)
    else:
        methods.compare(args.arguments)


if __name__ == "__main__":
    main()
