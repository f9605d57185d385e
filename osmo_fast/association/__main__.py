"""Train the networks and constants of the online step, and then those of the offline pass."""

import argparse
from pathlib import Path

from osmo_fast.association.public import domains
from osmo_fast.association.schooling import offline_course, online_course, train
from osmo_fast.offline import model as offline
from osmo_fast.online import model as online


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public sequences")
    parser.add_argument("--offline-only", action="store_true", help="keep the step's model")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    clips = list(domains(options.data).values())
    if not options.offline_only:
        train(online_course(), clips, options.seed).save(online.PATH)
    train(offline_course(online.trained()), clips, options.seed).save(offline.PATH)


if __name__ == "__main__":
    main()
