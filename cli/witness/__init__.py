"""`tallygate witness`: each job is a module here, shaped like a verb."""

import argparse
from importlib import import_module

JOBS = {
    "eca": "survey the rows that tell elementary cellular automata apart",
    "compare": "compare the exact, information-gain and random choosers on automata",
    "ring": "construct rows that identify an automaton of any radius, and confirm it",
    "suite": "design the cheapest schedule that determines an experiment's targets",
    "pair": "find the cheapest probe that separates two mechanisms",
    "diff": "find a transcript and query on which two controllers differ",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    jobs = parser.add_subparsers(dest="job", required=True, metavar="JOB")
    for job, summary in JOBS.items():
        subparser = jobs.add_parser(job, help=summary, description=summary, allow_abbrev=False)
        module = import_module(f".{job}", __package__)
        module.add_arguments(subparser)
        subparser.set_defaults(run_job=module.run)


def run(arguments: argparse.Namespace) -> int:
    arguments.run_job(arguments)
    return 0
