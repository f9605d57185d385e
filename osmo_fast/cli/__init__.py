"""The `osmo` command."""

import gc
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from osmo_fast import __version__
from osmo_fast.cli import batch, demo, learn, refine, render, score, track, train
from osmo_fast.cli.messages import Parser, quieten_libraries, say
from osmo_fast.cli.settings import add_settings, with_settings
from osmo_fast.notices import FAULTS, describe

COMMANDS = {
    "track": track,
    "refine": refine,
    "learn": learn,
    "train": train,
    "eval": score,
    "render": render,
    "batch": batch,
    "demo": demo,
}
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(prog="osmo", description="Track objects in a camera's footage.")
    parser.add_argument("--version", action="version", version=f"osmo_fast {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.epilog = "examples:" + "".join(f"\n  osmo {name} {example}".rstrip() for example in module.EXAMPLES)
        module.add_options(command)
        add_settings(command)
        command.set_defaults(run=module.run)
    parser.epilog = "examples:\n  osmo demo\n  osmo track camera.mp4 -o tracks.txt --render tracks.mp4"
    try:
        options = parser.parse_args(with_settings(sys.argv[1:] if arguments is None else arguments, commands.choices))
        quieten_libraries()
        with warnings.catch_warnings(action="default"), _stopping_as_on_ctrl_c():
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            options.run(options)
    except BrokenPipeError:  # as after `| head`, which has what it wanted
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except FAULTS as error:
        say(f"error: {describe(error)}")
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    finally:
        if arguments is None:
            gc.freeze()  # the process is about to end, and would spend 0.1 s on collecting
    return 0


@contextmanager
def _stopping_as_on_ctrl_c() -> Iterator[None]:
    """Service managers stop a command with SIGTERM, and a closed terminal does with SIGHUP, unless under `nohup`.

    A library that is interrupted, as while it loads, may raise an error of its own, or have no way to raise any.
    """
    numbers = [signal.SIGINT, signal.SIGTERM, *[signal.SIGHUP] * (signal.getsignal(signal.SIGHUP) != signal.SIG_IGN)]
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    heard, again, earlier_hook = [], list[threading.Timer](), sys.unraisablehook

    def stop(number: int, _: object) -> None:
        heard.append(number)
        raise KeyboardInterrupt

    def unraisable(event: sys.UnraisableHookArgs) -> None:
        if event.exc_type is KeyboardInterrupt:
            again.append(threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT)))
            again[-1].start()
        else:
            earlier_hook(event)

    earlier, sys.unraisablehook = {number: signal.signal(number, stop) for number in numbers}, unraisable
    try:
        yield
    except Exception:
        if heard:
            raise KeyboardInterrupt from None
        raise
    finally:
        for timer in again:
            timer.cancel()
        sys.unraisablehook = earlier_hook
        for number, handler in earlier.items():
            signal.signal(number, handler)
