"""Print what each appearance model is worth: in PETS as it is, and with obstacles painted into it."""

import numpy as np

from benchmarks.filmed import filmed, filmed_pillars, watch
from benchmarks.footage import DATA
from benchmarks.pillars import score_clips
from benchmarks.scenes import UNFITTED_SEED
from osmo_fast import evaluate, learn_scene
from osmo_fast.appearance.colour import WHITENING


def main():
    plain, clips = (
        [case for case in filmed() if case.sequence.startswith("PETS")],
        filmed_pillars(range(UNFITTED_SEED, UNFITTED_SEED + 3)),
    )
    own = {
        case.sequence: learn_scene(
            case.detections, case.fps, DATA / case.sequence / "video.mp4", appearance="network"
        ).appearance
        for case in plain
        if case.detector == "acf"
    }
    other = dict(zip(own, reversed(own.values()), strict=True))

    def colour(fitted):
        return lambda case: watch(case, "color", fitted={WHITENING: fitted[case.sequence][WHITENING]})

    def network(fitted):
        return lambda case: watch(case, "network", fitted=fitted[case.sequence])

    names = " | ".join(f"{case.sequence[-4:]} {case.detector}" for case in plain)
    print(f"| Appearance | Fitted to | {names} | Mean | Obstacles: HOTA | IDSW | Ids lost |\n" + "|---" * 9 + "|")
    for name, run in {
        "None | ": lambda case: case.track(),
        "Colour | Nothing": watch,
        "Colour | The other sequence": colour(other),
        "Colour | The same sequence": colour(own),
        "Network | The other sequence": network(other),
        "Network | The same sequence": network(own),
    }.items():
        hota = [evaluate(run(case), case.truth)["HOTA"] for case in plain]
        scores = score_clips(clips, tracks=list(map(run, clips)))
        cells = (f"{value:.1f} |" for value in (*hota, np.mean(hota), scores["HOTA"]))
        print(f"| {name} |", *cells, f"{scores['IDSW']} | {scores['crossings'] - scores['kept']} |", flush=True)
    print(f"\nOf {scores['crossings']:,} crossings in {len(clips)} clips.")


if __name__ == "__main__":
    main()
