"""The `osmo` command."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import version

from osmo_fast.cli import demo, learn, refine, score, track, train

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="osmo", description="Track objects in a fixed camera's footage.")
    parser.add_argument("--version", action="version", version=f"osmo_fast {version('osmo_fast')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in {
        "track": track,
        "refine": refine,
        "learn": learn,
        "train": train,
        "eval": score,
        "demo": demo,
    }.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__, epilog=module.EXAMPLE)
        module.add_options(command)
        command.set_defaults(run=module.run)
    options = parser.parse_args(arguments)
    for name, quiet in ("OPENCV_LOG_LEVEL", "SILENT"), ("OPENCV_FFMPEG_LOGLEVEL", "-8"):  # errors are worded here
        os.environ.setdefault(name, quiet)
    try:
        with warnings.catch_warnings(action="default"):
            warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
            options.run(options)
    except OSError as error:
        _say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        return 1
    except (ValueError, ImportError) as error:
        _say(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def _say(message: str) -> None:
    print(f"osmo: {message}", file=sys.stderr)
