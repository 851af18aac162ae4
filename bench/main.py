"""Run one of tutti's benchmarks, and print its table in Markdown."""

import argparse
import sys
from pathlib import Path

import checkpoint
import features
import from_python
import lengths
import memory
import methods
import network
import ranks
import recipes
import runs
import steps
import synthetic

import data

SUMMARIES = {
    "steps": "whole training steps beside PyTorch (the default)",
    "bf16": "the same in bf16, beside fp32 and PyTorch's autocast",
    "reproducible": "what reproducible mode costs",
    "python": "a step from Python, beside the same from C",
    "leaks": "the memory that 10,000 Python trainers leave behind",
    "runs": "whole runs on files: speed, memory and the wait for the first step",
    "lengths": "time and memory per frame, for sequences of 100 to 10,000 frames",
    "data": "the reader: a slow disk, its speed, its index and its memory; needs 12 GB of disk",
    "features": "filterbanks and MFCCs beside Kaldi's programs",
    "memory": "what `tutti check` predicts for a worker, against a run's peak",
    "methods": "error and bytes of each method of exchange",
    "network": "two hosts on a slow link, beside DDP",
    "checkpoint": "the pause for a checkpoint, and the time to resume inside an epoch",
    "ranks": "bytes and memory on many workers",
    "recipes": "errors and times of `tutti init`'s recipes on the spoken digits",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    benchmarks = parser.add_subparsers(dest="benchmark", required=True)
    add = {name: benchmarks.add_parser(name, help=s).add_argument for name, s in SUMMARIES.items()}
    for name in ("steps", "bf16", "reproducible"):
        add[name]("--models", nargs="+", choices=list(steps.MODELS), default=list(steps.MODELS))
    for name in ("steps", "bf16", "reproducible", "python", "runs"):
        add[name]("--cores", nargs="+", type=int, default=[1, 2], help="threads, or workers")
        add[name]("--rounds", type=int, default=3, help="turns that each side takes")
    add["steps"]("--compile", action="store_true", help="also try torch.compile, which takes long")
    add["steps"]("--chart", type=Path, help="an SVG file to draw the ratios in")
    add["runs"]("arguments", nargs="*", metavar="CONFIG [key=value]", help="to time the start of")
    add["data"]("--parts", nargs="+", choices=list(data.PARTS), default=list(data.PARTS))
    add["features"]("--rounds", type=int, default=7, help="turns that each side takes")
    add["memory"]("--cases", nargs="+", choices=list(memory.CASES), default=list(memory.CASES))
    add["methods"]("arguments", nargs="+", metavar="CONFIG [key=value]")
    links, all_methods = list(network.LINKS), list(synthetic.METHODS)
    add["network"]("--links", nargs="+", choices=links, default=links)
    add["network"]("--methods", nargs="+", choices=all_methods, help="instead of each link's own")
    add["network"]("--hooks", nargs="*", choices=["none", "fp16", "powersgd"], help="of DDP")
    add["network"]("--rounds", type=int, default=9, help="steps that each side takes, in turns")
    add["ranks"]("--workers", type=int, choices=[2**k for k in range(1, 11)], default=32)
    add["ranks"]("--methods", nargs="+", choices=all_methods, default=all_methods)
    add["recipes"]("digits", type=Path, help="a folder with wav/, kaldi/ and htk/")
    add["recipes"]("--recipes", nargs="+", choices=list(recipes.DATA), default=list(recipes.DATA))
    add["recipes"]("--seeds", nargs="+", type=int, default=[0, 1])
    return parser.parse_args(sys.argv[1:] or ["steps"])


def main() -> None:
    args = parse_arguments()
    match args.benchmark:
        case "steps":
            steps.beside_pytorch(args.models, args.cores, args.rounds, args.compile, args.chart)
        case "bf16":
            steps.in_bf16(args.models, args.cores, args.rounds)
        case "reproducible":
            steps.cost_of_reproducibility(args.models, args.cores, args.rounds)
        case "python":
            from_python.compare(args.cores, args.rounds)
        case "leaks":
            from_python.leaks()
        case "runs":
            runs.compare(args.cores, args.rounds, args.arguments)
        case "lengths":
            lengths.compare()
        case "data":
            data.measure(args.parts)
        case "features":
            features.compare(args.rounds)
        case "memory":
            memory.compare(args.cases)
        case "methods":
            methods.compare(args.arguments)
        case "network":
            network.compare(args.links, args.methods, args.hooks, args.rounds)
        case "checkpoint":
            checkpoint.measure()
        case "ranks":
            ranks.compare(args.workers, args.methods)
        case "recipes":
            recipes.compare(args.digits, args.recipes, args.seeds)


if __name__ == "__main__":
    main()
