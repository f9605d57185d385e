"""Train the appearance network, with labels or on one camera's own tracks."""

import sys
from argparse import ArgumentParser, Namespace

from osmo_fast.appearance.choice import TRAINING_STEPS
from osmo_fast.cli.options import add_config, add_detector, add_network, add_source, job_of, network_of
from osmo_fast.config import check_number
from osmo_fast.io.output import check_outputs
from osmo_fast.pipeline.learning import train

EXAMPLES = [
    "det.txt --video camera.mp4 -o camera.safetensors",
    "gt.txt --labels --video camera.mp4 -o people.safetensors",
    "people/ --labels -o people.safetensors",
]


def add_options(parser: ArgumentParser) -> None:
    add_source(parser, "the weights. A run that was stopped goes on from OUTPUT.checkpoint")
    parser.add_argument(
        "--labels", action="store_true", help="SOURCE is MOTChallenge ground truth, or has a folder for each identity"
    )
    parser.add_argument("--steps", type=int, default=TRAINING_STEPS, help="in each stage (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="decides the held-out identities and every draw")
    add_detector(parser)
    add_network(parser)
    add_config(parser)


def run(options: Namespace) -> None:

    check_number("--steps", options.steps, 1, 1e9)
    check_number("--seed", options.seed, 0, 2**32)
    check_outputs([options.output], filter(None, [options.settings]))
    account = train(job_of(options), network_of(options), options.output, options.labels, options.steps, options.seed)
    print(f"{account}. Weights: {options.output}", file=sys.stderr)
