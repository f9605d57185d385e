"""The tracker's options."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

FPS_LIMITS = (1e-4, 1e5)
LONGEST_LOST_S = 3600.0
LIMITS = {  # libosmo checks these too
    "fps": FPS_LIMITS,
    **dict.fromkeys(("max_lost_s", "max_hidden_s"), (0, LONGEST_LOST_S)),
    **dict.fromkeys(("start_score", "keep_score"), (0, 1)),
}
SHORTEST_STEP_S = 1e-6
LARGEST_WHOLE = 2.0**53  # of frame numbers and ids: up to here float64 holds every whole number
LONGEST_SIDE_PX, MOST_PIXELS = 16_384, 2**26  # 8K is 7,680 by 4,320: half of that many


@dataclass(frozen=True, kw_only=True)
class Config:
    """Options of `Tracker` and `track`.

    Attributes:
        max_lost_s: How long an unseen object keeps its id. Raising it bridges longer gaps, and risks handing
            the id to a stranger.
        max_hidden_s: The same for an object behind one of the scene's obstacles.
        start_score: The least score, on the scale of 0 to 1, that can start a track. Raising it drops false
            tracks, and faint objects with them.
        keep_score: The least score that can continue a track. Raising it saves time, and breaks tracks sooner.
        score_range: The detector's scores that stand for 0 and for 1; scores beyond them are clipped. With None,
            `Tracker` expects 0 to 1, and `track` reads the scale off its table.
        attraction: Whether to foresee objects hiding each other. False sets the force to zero.
        predict_hidden: Whether a briefly hidden object gets a predicted box.
        size_filter: Whether a still box of the wrong size for its place has to last 5 s before it gets an id.
    """

    max_lost_s: float = 5.0
    max_hidden_s: float = 30.0
    start_score: float = 0.5
    keep_score: float = 0.1
    score_range: tuple[float, float] | None = None
    attraction: bool = True
    predict_hidden: bool = True
    size_filter: bool = True

    def __post_init__(self) -> None:
        for name in [name for name in vars(self) if name in LIMITS]:
            hint = "; for scores on another scale, set `score_range`" * (name == "start_score")
            check_number(name, getattr(self, name), *LIMITS[name], hint)
        for name in ("attraction", "predict_hidden", "size_filter"):
            if not isinstance(getattr(self, name), bool | np.bool_):
                raise ValueError(f"`{name}` is {getattr(self, name)!r}; pass True or False")
        if self.score_range is not None:
            object.__setattr__(self, "score_range", _checked_range(self.score_range))

    @property
    def score_thresholds(self) -> tuple[float, float]:
        """On the detector's scale: the least score that continues a track, and the least that starts one."""
        low, high = self.score_range or (0.0, 1.0)
        keep, start = (low + s * (high - low) if s else -math.inf for s in (self.keep_score, self.start_score))
        return min(keep, start), start


def check_number(name: str, value: object, least: float, most: float, hint: str = "") -> float:
    if not isinstance(value, Real) or not least <= float(value) <= most:
        raise ValueError(f"`{name}` is {value!r}; pass a number from {least:g} to {most:g}{hint}")
    return float(value)


def check_size(size: tuple[int, int]) -> tuple[int, int]:
    """Return a picture's width and height as whole numbers."""
    sides = np.asarray(size)
    if sides.shape != (2,) or sides.dtype.kind not in "uif" or not (sides >= 1).all() or (sides != sides.round()).any():
        raise ValueError(f"the picture's size is {size!r}; pass (width, height) in whole pixels")
    if sides.max() > LONGEST_SIDE_PX or sides.prod(dtype=float) > MOST_PIXELS:
        raise ValueError(
            f"the picture is {sides[0]:.0f}x{sides[1]:.0f}; the limit is {LONGEST_SIDE_PX:,} pixels a side, "
            f"and {MOST_PIXELS:,} in all"
        )
    return int(sides[0]), int(sides[1])


def _checked_range(given: tuple[float, float]) -> tuple[float, float]:
    try:
        low, high = map(float, given)
    except TypeError, ValueError:
        low = high = math.nan
    if not 1e-300 < high - low < math.inf:
        raise ValueError(f"`score_range` is {given!r}; pass (low, high), both finite, with low below high")
    return low, high


DEFAULTS = Config()
