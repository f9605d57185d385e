"""TrackEval's scores for two MOTChallenge files, through its own loader and preprocessing."""

import numpy as np
from trackeval.datasets import MotChallenge2DBox
from trackeval.metrics import CLEAR, HOTA, Identity

QUIET = {"PRINT_CONFIG": False}


def trackeval_sequence(tracks, truth, frames, has_classes):
    """Both files lie in a folder each, and number their frames from 1 to `frames`."""
    dataset = MotChallenge2DBox(
        QUIET
        | {
            "GT_FOLDER": str(truth.parent),
            "GT_LOC_FORMAT": "{gt_folder}/" + truth.name,
            "TRACKERS_FOLDER": str(tracks.parent),
            "TRACKERS_TO_EVAL": [""],
            "TRACKER_SUB_FOLDER": "",
            "SKIP_SPLIT_FOL": True,
            "SEQ_INFO": {tracks.stem: frames},
            "BENCHMARK": "MOT17" if has_classes else "MOT15",
        }
    )
    data = dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data("", tracks.stem), "pedestrian")
    return HOTA().eval_sequence(data) | CLEAR(QUIET).eval_sequence(data) | Identity(QUIET).eval_sequence(data)


def trackeval_scores(*sequence, **named):
    return _renamed(trackeval_sequence(*sequence, **named))


def trackeval_combined(sequences):
    found = {number: trackeval_sequence(*sequence) for number, sequence in enumerate(sequences)}
    hota, clear, identity = (metric.combine_sequences(found) for metric in (HOTA(), CLEAR(QUIET), Identity(QUIET)))
    return _renamed(hota | clear | identity)


def _renamed(found):
    shares = {name: 100 * np.mean(found[name]) for name in ("HOTA", "MOTA", "MOTP", "IDF1", "IDP", "IDR")}
    counts = {"MT": "MT", "ML": "ML", "FP": "CLR_FP", "FN": "CLR_FN", "IDSW": "IDSW", "FM": "Frag"}
    return shares | {name: found[theirs] for name, theirs in counts.items()}
