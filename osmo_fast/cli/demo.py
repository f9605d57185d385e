"""Draw a street, detect its walkers, learn its obstacles, track with and without them, score and render."""

from argparse import ArgumentParser, Namespace
from itertools import islice
from pathlib import Path
from timeit import repeat

import numpy as np

from osmo_fast.api import detect, learn_scene, render, track
from osmo_fast.cli.messages import as_table
from osmo_fast.cli.score import headline
from osmo_fast.config import check_number
from osmo_fast.io import write_mot
from osmo_fast.metrics import evaluate
from osmo_fast.notices import progress
from osmo_fast.rows import FRAME, ID
lazy from osmo_fast.io.film import filming
lazy from osmo_fast.io.images import write_image
lazy from osmo_fast.io.video import Video
lazy from osmo_fast.rendering import street

EXAMPLES = ["", "--seed 1 -o another-street"]
SECONDS, STILL_FRAME = 80, 150
MARK = "osmo-demo.txt"  # in a folder whose files the demo may replace


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, default=Path("osmo-demo"), help="a folder (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="another number brings other walkers")


def run(options: Namespace) -> None:

    check_number("--seed", options.seed, 0, 2**32)
    folder, rng = _own_folder(options.output), np.random.default_rng(options.seed)
    video, everyone = folder / "street.mp4", street.walks(SECONDS, rng)
    truth, frames = street.in_view(everyone), int(everyone[-1, FRAME])
    with filming(video, street.PICTURE, street.FPS) as add:
        for index, frame in enumerate(progress(street.film(everyone, rng), "Drawing", frames)):
            add(frame, index / street.FPS)
    write_mot(folder / "gt.txt", truth)
    print(f"1. Drew {len(np.unique(truth[:, ID]))} people passing a kiosk and a column, in {frames:,} frames: {video}")

    detections = detect(video)
    write_mot(folder / "det.txt", detections)
    print(f"2. Detected {len(detections):,} boxes, by their motion alone.")
    scene = learn_scene(detections, video=video)
    scene.save(folder / "street.scene")
    print(f"3. Learned the scene: {scene.note}")

    results = {
        name: track(detections, street.FPS, None, given, True) for name, given in (("Without", None), ("With", scene))
    }
    frame_s = min(repeat(lambda: track(detections, street.FPS, None, scene, True), number=1, repeat=5)) / frames
    print(f"4. Tracked the boxes online, at {1 / frame_s:,.0f} frames a second.\n")
    lines = (
        {"": f"{name} the scene", "Ids": len(set(rows[:, ID])), **headline(evaluate(rows, truth))}
        for name, rows in results.items()
    )
    print(as_table(*lines))

    write_mot(folder / "tracks.txt", results["With"])
    render(results["With"], video, folder / "tracks.mp4", scene)
    write_image(folder / "tracks.png", next(islice(Video(folder / "tracks.mp4").shots(), STILL_FRAME, None))[2])
    print(f"\n5. Rendered the tracks. Open it in a browser: {folder / 'tracks.mp4'}")


def _own_folder(folder: Path) -> Path:
    if folder.exists() and not (folder / MARK).exists() and any(folder.iterdir()):
        raise ValueError(f"{folder} holds other files, which the demo might replace; name a new folder with -o")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARK).write_text("`osmo demo` made these files, and replaces them each time.\n")
    return folder
