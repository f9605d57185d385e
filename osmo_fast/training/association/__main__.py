"""Train the online step's networks and constants."""

import argparse
from pathlib import Path

from osmo_fast.online.model import PATH
from osmo_fast.training.association.public import domains
from osmo_fast.training.association.schooling import train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public sequences")
    parser.add_argument("-o", "--output", type=Path, default=PATH)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    train(list(domains(options.data).values()), options.seed).save(options.output)


if __name__ == "__main__":
    main()
