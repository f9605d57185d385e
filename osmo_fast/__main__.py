"""`python -m osmo_fast` is the `osmo` command. It imports next to nothing before Ctrl-C is seen to."""

import os
import signal
import sys

lazy from osmo_fast import cli


def main() -> int:
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: os._exit(130))  # there is nothing to tidy up before or after a command's work
    try:
        return cli.main()
    except ImportError as error:
        print(f"osmo: error: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
