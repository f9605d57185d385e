"""Where each frame of a video file stands in time. It is read off the packets, with no decoding."""

from itertools import pairwise
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer

from osmo_fast.io.decoding import LONGEST_STEP_S, is_timed, packets_of, stated_rates, video_of
from osmo_fast.rows import Flags, Floats, Ints, Records

REORDERED = 16  # a frame is shown within this many of its place in the file
LEAST_SKIPPED_BYTES = 128
SHORT_S = 2.0  # a file that ends this long before its stated end has lost the rest
_PACKET = np.dtype(
    [(name, float) for name in ("shown_s", "decoded_s", "lasts_s", "size", "overhead")]
    + [(name, bool) for name in ("key", "discarded", "corrupt")]
)


class Timeline(NamedTuple):
    """N frames, with those that damage took out of the file, and P packets."""

    length: int  # N
    frame_of: Ints  # (P) from 0, or -1
    times: Floats  # (N) from 0; or none, if the file has none that can be right
    is_damaged: bool  # or may be: joined clips bear the same marks
    is_cut_short: bool = False

    @classmethod
    def of(cls, container: InputContainer, interlaced: bool) -> Timeline:
        video = video_of(container)
        packets, jumpy = _packets(container, video), bool(container.format.flags & av.format.Flags.ts_discont.value)
        shown = np.logical_or.accumulate(packets["key"] | ~packets["key"].any()) & ~packets["discarded"]
        if interlaced and (rates := stated_rates(video)):  # a frame's two fields may have a packet each
            halves = (packets["lasts_s"] > 0) & (packets["lasts_s"] * min(rates) < 0.75)
            shown &= ~halves | (halves.cumsum() % 2 == 1)
        suspect, places = _suspect(packets, container.format.name), np.flatnonzero(shown)
        times, frame_of, marked = packets["shown_s"][shown], np.full(len(packets), -1), bool(packets["corrupt"].any())
        if len(times) < 2 or not is_timed(video) or not np.isfinite(times).all():
            frame_of[places] = np.arange(len(places))
            return cls(len(places), frame_of, np.empty(0), marked)
        step_s = float(np.median(np.diff(packets["decoded_s"][shown] if jumpy else np.sort(times))))
        times = _joined(times, packets["decoded_s"][shown], step_s) if jumpy else times
        order = np.argsort(times, kind="stable")
        order = order[times[order] >= times[0]]  # earlier ones refer to frames from before the file
        places, times = places[order], times[order] - times[0]
        frame_of[places] = numbers = np.append(0, _frames_in(np.diff(times), suspect[places[1:]], step_s).cumsum())
        length = int(numbers[-1]) + 1
        times = np.interp(np.arange(length), numbers, times) if (np.diff(times) > 0).all() else np.empty(0)
        alone = len(container.streams) == 1
        stated_s = (
            video.duration * video.time_base if video.duration else alone * (container.duration or 0) / av.time_base
        )
        cut_short = not jumpy and len(times) and stated_s > packets["shown_s"].max() + packets["lasts_s"][-1] + SHORT_S
        return cls(length, frame_of, times, length > len(places) or marked, bool(cut_short))


def _packets(container: InputContainer, video: av.VideoStream) -> Records:
    found, payload = [], 0
    for p in packets_of(container):
        if p.stream_index == video.index:
            overhead = None if p.pos is None else p.pos - payload
            shown, decoded = p.dts if p.pts is None else p.pts, p.pts if p.dts is None else p.dts
            found.append((shown, decoded, p.duration, p.size, overhead, p.is_keyframe, p.is_discard, p.is_corrupt))
        payload += p.size
    packets = np.array(found, _PACKET)
    for name in "shown_s", "decoded_s", "lasts_s":
        packets[name] *= float(video.time_base or np.nan)
    return packets


def _joined(shown_s: Floats, decoded_s: Floats, step_s: float) -> Floats:
    """Where the clock restarts or jumps, as between clips that were joined, go on one frame later."""
    steps = np.diff(decoded_s)
    starts = 1 + np.flatnonzero((steps < 0) | (steps > max(LONGEST_STEP_S, REORDERED * step_s)))
    parts = np.split(shown_s.copy(), starts)
    for earlier, later in pairwise(parts):
        later += earlier.max() + step_s - later.min()
    return np.concatenate(parts)


def _suspect(packets: Records, kind: str) -> Flags:
    """The packets near damage: one is marked, or the reader skipped unusually many bytes. MP4 lists its packets."""
    skipped = np.nan_to_num(np.diff(packets["overhead"], prepend=np.nan)) - np.roll(packets["size"], 1) / 8
    usual = np.quantile(skipped, 0.9) if len(skipped) else 0.0
    marks = packets["corrupt"] | (skipped > max(LEAST_SKIPPED_BYTES, 3 * usual)) & ("mp4" not in kind)
    return np.convolve(np.append(marks, False), np.ones(2 * REORDERED + 1))[REORDERED:][: len(marks)] > 0


def _frames_in(steps_s: Floats, suspect: Flags, step_s: float) -> Ints:
    """How many frames each step stands for. It is one, but for a gap near damage in an otherwise even rate."""
    frames = (steps_s / (step_s or np.inf)).round()
    if (frames[~suspect] != 1).any() or not (frames == 1).any() or frames.sum() > 100 * len(frames):
        return np.ones(len(frames), int)
    return np.asarray((steps_s / steps_s[frames == 1].mean()).round().clip(1), int)  # a stamp may be rounded
