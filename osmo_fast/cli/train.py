"""Train the appearance network, with labels or on one camera's own tracks."""

import sys
from argparse import ArgumentParser, Namespace

from osmo_fast.appearance.choice import TRAINING_STEPS
from osmo_fast.cli.options import (
    add_config,
    add_detector,
    add_network,
    add_source,
    check_paths,
    network_of,
    recording_of,
)
from osmo_fast.config import check_number
from osmo_fast.io.output import check_outputs
from osmo_fast.io.sequence import as_path, find_video
lazy from osmo_fast.appearance.network import weights
lazy from osmo_fast.training import checkpoints, fitting, samples
lazy from osmo_fast.training.stages import Training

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
    options.source = as_path(options.source)
    checkpoint = options.output.with_name(f"{options.output.name}.checkpoint")
    if options.labels and (options.source / "gt" / "gt.txt").is_file():
        options.video, options.source = options.video or find_video(options.source), options.source / "gt" / "gt.txt"
    in_folders = options.labels and options.source.is_dir()
    if in_folders:
        inputs = [*options.source.iterdir(), options.weights, options.backbone]
        check_outputs([options.output, checkpoint], filter(None, inputs))
    else:
        check_paths(options, [], [checkpoint])
    backbone, heads, trained = weights.load(network_of(options), {}, options.device, options.seed)
    if in_folders:
        found = samples.from_folders(options.source)
    else:
        recording = recording_of(options)
        found = samples.from_truth(recording) if options.labels else fitting.own_samples(recording, None)

    training = Training(backbone, heads, found, options.seed, options.steps)
    checkpoints.run_resumably(training, checkpoint, trained)
    weights.write_own(options.output, "weights", weights.named(backbone, heads))
    checkpoint.unlink(missing_ok=True)
    kind = "identities" if found.labelled else "tracklets"
    print(
        f"{len(found.identity):,} crops of {found.identities:,} {kind}. Accuracy on the {training.unseen.sum():,} held "
        f"out: {training.accuracy():.1f}%. Weights: {options.output}",
        file=sys.stderr,
    )
