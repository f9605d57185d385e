"""The options that several commands share."""

import re
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Iterable
from dataclasses import asdict, fields
from pathlib import Path

from osmo_fast import Config
from osmo_fast.appearance.choice import NAMES, Appearance, Network
from osmo_fast.io.output import check_outputs
from osmo_fast.io.sequence import find_detections, find_seqinfo, find_video
from osmo_fast.recording import Recording

DETECTIONS = "MOTChallenge detections, or a sequence folder that has them"


def _size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d+)[xX](\d+)", text)):
        raise ArgumentTypeError(f"{text!r} is not WIDTHxHEIGHT, such as 1920x1080")
    return int(match[1]), int(match[2])


def add_recording(parser: ArgumentParser, output: str, source: str = DETECTIONS) -> None:
    parser.add_argument("source", type=Path, help=source)
    parser.add_argument("-o", "--output", type=Path, required=True, help=output)
    parser.add_argument("--video", type=Path, help="the detections' video, as a file or a folder of images")
    parser.add_argument("--fps", type=float, help="frames a second (default: from the video or seqinfo.ini)")
    parser.add_argument("--size", type=_size, metavar="WxH", help="the picture's size (default: from the same)")
    add = parser.add_argument_group("tracker options").add_argument
    add("--max-lost-s", type=float, metavar="S", help="how long an unseen object keeps its id (default: %(default)s)")
    add("--max-hidden-s", type=float, metavar="S", help="the same behind an obstacle (default: %(default)s)")
    add("--start-score", type=float, metavar="P", help="the least that starts a track, of 1 (default: %(default)s)")
    add("--keep-score", type=float, metavar="P", help="the least that continues one (default: %(default)s)")
    add(
        "--score-range",
        type=float,
        nargs=2,
        metavar=("LOW", "HIGH"),
        help="the detector's scores that stand for 0 and 1 (default: read off the file)",
    )
    add("--attraction", action=BooleanOptionalAction, help="foresee objects hiding each other (default: on)")
    add("--predict-hidden", action=BooleanOptionalAction, help="write boxes for briefly hidden objects (default: on)")
    add("--size-filter", action=BooleanOptionalAction, help="doubt still boxes of an odd size (default: on)")
    parser.set_defaults(**asdict(Config()))


def add_network(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("network options").add_argument
    add("--weights", type=Path, metavar="FILE", help="what `osmo train` wrote")
    add("--backbone", type=Path, metavar="FILE", help="ResNet-18 as safetensors (default: from the Hugging Face hub)")
    add("--device", default="auto", help="cpu, cuda or cuda:N (default: for the network, CUDA if there is any)")


def add_appearance(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--appearance", choices=NAMES, help="how pixels tell objects apart (default: color, or network with its files)"
    )
    add_network(parser)


def network_of(options: Namespace) -> Network:
    return Network(options.weights, options.backbone)


def appearance_of(options: Namespace) -> Appearance:
    if network_of(options) == Network():
        return options.appearance or "color"
    if options.appearance not in (None, "network"):
        raise ValueError(f"--weights and --backbone are the network's; leave out --appearance {options.appearance}")
    return network_of(options)


def recording_of(options: Namespace, refines: bool = False, detections: Path | None = None) -> Recording:
    return Recording.open(
        options.source, options.fps, options.video, options.size, None, config_of(options), refines, detections
    )


def config_of(options: Namespace) -> Config:
    return Config(**{field.name: getattr(options, field.name) for field in fields(Config)})


def check_paths(options: Namespace, inputs: Iterable[Path | None], outputs: Iterable[Path | None] = ()) -> None:
    """Refuse outputs that would overwrite the recording's files, the further `inputs`, or each other."""
    source = find_detections(options.source)
    given = source, find_seqinfo(source), options.video or find_video(options.source), options.weights, options.backbone
    check_outputs(filter(None, [options.output, *outputs]), filter(None, [*given, *inputs]))
