"""`python -m osmo_fast` is the `osmo` command."""

import sys

from osmo_fast.cli import main

if __name__ == "__main__":
    sys.exit(main())
