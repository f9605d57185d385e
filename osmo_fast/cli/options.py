"""The options that several commands share."""

import re
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, cast

from osmo_fast.appearance.choice import NAMES, Appearance, Network
from osmo_fast.config import Config
from osmo_fast.detectors.running import ModelChoice
from osmo_fast.io.tables import TRACK_LAYOUTS
from osmo_fast.pipeline.jobs import Job
from osmo_fast.pipeline.sinks import Outputs
from osmo_fast.rows import Detector

DETECTIONS = "a video, MOTChallenge detections, or a sequence folder"


def _size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d+)[xX](\d+)", text)):
        raise ArgumentTypeError(f"{text!r} is not WIDTHxHEIGHT, such as 1920x1080")
    return int(match[1]), int(match[2])


def add_source(parser: ArgumentParser, output: str, source: str = DETECTIONS, optional: bool = False) -> None:
    parser.add_argument("source", nargs="?" if optional else None, help=source)
    parser.add_argument("-o", "--output", type=Path, required=True, help=output)
    parser.add_argument("--video", type=Path, help="the boxes' video, as a file or a folder of images")
    add_rate_and_size(parser)
    parser.set_defaults(weights=None, backbone=None, detector=None, classes=None)


def add_rate_and_size(parser: ArgumentParser) -> None:
    parser.add_argument("--fps", type=float, help="frames a second (default: from the video or seqinfo.ini)")
    parser.add_argument("--size", type=_size, metavar="WxH", help="the picture's size (default: from the same)")


def add_results(parser: ArgumentParser, saves_detections: bool = False) -> None:
    add = parser.add_argument_group("results").add_argument
    add("--format", choices=TRACK_LAYOUTS, help="of the tracks (default: by the suffix .csv or .jsonl, else mot)")
    add("--summary", type=Path, metavar="CSV", help="also write a row for each track")
    add("--render", type=Path, metavar="MP4", help="also write the video with the tracks drawn on it")
    if saves_detections:
        add("--save-detections", type=Path, metavar="TXT", help="also write what the detector found, to track again")
    parser.set_defaults(save_detections=None)


def add_detector(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("detector options, for a video").add_argument
    add("--detector", metavar="MODEL", help="a Hugging Face model's name or folder (default: motion, the built-in one)")
    add("--classes", nargs="+", metavar="NAME", help="the model's classes to keep, by name or number (default: all)")


def add_tracking(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--scene", type=Path, help="the camera's scene, from `osmo learn` (default: learned, unless online)")
    add("--online", action=BooleanOptionalAction, help="let no frame's result depend on later ones")
    parser.set_defaults(online=False)
    add_appearance(parser)
    add_config(parser)


def add_config(parser: ArgumentParser) -> None:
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


def detector_of(options: Namespace, config: Config) -> Detector | ModelChoice | None:
    if options.detector in (None, "motion"):
        if options.classes:
            raise ValueError("the built-in detector knows no classes; --classes needs a model as --detector")
        return cast(str | None, options.detector)
    classes = options.classes and tuple(name for given in options.classes for name in given.split(","))
    return ModelChoice(options.detector, classes, config.score_thresholds[0])


def job_of(options: Namespace, **more: Any) -> Job:
    """An option with a field's name is that field."""
    config = Config(**{field.name: getattr(options, field.name) for field in fields(Config)})
    given: dict[str, Any] = {field.name: getattr(options, field.name) for field in fields(Job) if field.name in options}
    given |= {"config": config, "detector": detector_of(options, config)}
    given |= {"appearance": appearance_of(options)} if "appearance" in options else {}
    return Job(**given | more)


def outputs_of(options: Namespace) -> Outputs:
    return Outputs(options.output, options.format, options.summary, options.render, options.save_detections)
