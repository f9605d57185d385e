"""Filling a stretch of track's gaps and smoothing it, in one go: Whittaker's smoother, with no weight in the gaps."""

import math

from osmo_fast.arrays import Bytes, Floats, Ints, Record
from osmo_fast.native.jit import entry, kernel, routine
from osmo_fast.native.lowlevel import clip, greater, lesser, signed
from osmo_fast.native.pairing import INTS
from osmo_fast.native.vectors import least, load4
from osmo_fast.offline.chains import NONE, ROWS, Rows, read_box
from osmo_fast.offline.constants import Offline
from osmo_fast.offline.ends import OFFLINE
from osmo_fast.online.obstacles import OBSTACLES, WELL_HIDDEN, covered
from osmo_fast.online.state import open_state
from osmo_fast.online.step import BUFFER, TABLE

# A stretch is a run of frames in which a chain has a box. These are the columns of a table of them.
FIRST_ROW, LAST_ROW, FIRST_FRAME, FRAMES, PLACE, ID, CLASS = range(7)
# The columns of the work table, which has a row for each frame of a stretch. The values come first. They, NEXT and
# SECOND have one column for each of x, y, width and height.
NEXT, SECOND, WEIGHT, ROW, WORK_COLUMNS = 4, 8, 12, 13, 14
LEAST_PRICE, MOST_PRICE = 1e-6, 1e9  # within these, the equations can be solved in float64


@routine
def smooth(work: Floats, count: int, prices: Floats) -> None:
    """Replace the values x by the z that minimises the sum of w (z - x)² + a (z'')² + b (z')².

    `prices` is (4, 3): for each of the four, a, then b between two boxes, and b at a gap. The equations have five
    diagonals, and are solved as L D Lᵀ: NEXT and SECOND get L's two. Two rows of zeros stand at each end of `work`.
    """
    for c in range(4):
        prices[c, 3] = prices[c, 4] = 0.0  # D of the last two rows
    for i in range(2, count + 2):
        here, last, before = work[i], work[i - 1], work[i - 2]
        opens, centres, closes = i < count, 2 < i <= count, i > 3  # a second difference
        whole, was_whole = here[WEIGHT] * work[i + 1, WEIGHT] > 0.0, here[WEIGHT] * last[WEIGHT] > 0.0
        for c in range(4):
            a, ahead = prices[c, 0], (i <= count) * prices[c, 1 if whole else 2]
            diagonal = (
                here[WEIGHT] + a * (opens + 4.0 * centres + closes) + ahead + (i > 2) * prices[c, 1 if was_whole else 2]
            )
            one, two = last[NEXT + c] * prices[c, 3], before[SECOND + c] * prices[c, 4]
            pivot = diagonal - last[NEXT + c] * one - before[SECOND + c] * two
            here[NEXT + c] = (-2.0 * a * (opens + centres) - ahead - last[SECOND + c] * one) / pivot
            here[SECOND + c] = a * opens / pivot
            here[c] = (here[WEIGHT] * here[c] - one * last[c] - two * before[c]) / pivot
            prices[c, 3], prices[c, 4] = pivot, prices[c, 3]
    for i in range(count + 1, 1, -1):
        for c in range(4):
            work[i, c] -= work[i, NEXT + c] * work[i + 1, c] + work[i, SECOND + c] * work[i + 2, c]


@kernel
def _bending(work: Floats, count: int, c: int, lag: int) -> float:
    """The mean squared second difference of one column, among boxes so many frames apart; or NaN."""
    total = samples = 0.0
    for i in range(2 + lag, 2 + count - lag):
        weight = work[i - lag, WEIGHT] * work[i, WEIGHT] * work[i + lag, WEIGHT]
        total += weight * (work[i - lag, c] - 2.0 * work[i, c] + work[i + lag, c]) ** 2
        samples += weight
    return total / samples


@kernel
def _loosen(work: Floats, count: int, k: Offline, dt: float, prices: Floats) -> None:
    """Noise bends a path alike at any lag, and motion by the lag's cube. Their ratio says how stiff it can be."""
    lag = max(2, min(int(lesser(k.own_s / dt, 1e6)), count // 3))
    for c in range(4):
        noise = _bending(work, count, c, 1)
        motion = (_bending(work, count, c, lag) - noise) / float(lag) ** 3
        share = k.own_stiffness * noise / (9.0 * motion * prices[c, 0])
        if motion > 0.0 and share < 1.0:
            prices[c, 0] = greater(share * prices[c, 0], LEAST_PRICE)
            prices[c, 1], prices[c, 2] = (
                greater(share * prices[c, 1], LEAST_PRICE),
                greater(share * prices[c, 2], LEAST_PRICE),
            )


@kernel
def _set_prices(mean: Record, k: Offline, dt: float, prices: Floats) -> None:
    error = least(load4(mean.error.steady), load4(mean.error.agile))
    prices[0, 0] = k.smooth_x * error[0] / (mean.speed.x + k.least_speed**2)
    prices[1, 0] = k.smooth_y * error[1] / (mean.speed.y + 0.25 * k.least_speed**2)
    for c, noise in ((2, error[2]), (3, error[3])):
        prices[c, 0], prices[c, 1] = 100.0 * k.smooth_size * noise, 100.0 * k.size_steadiness * noise / dt
    prices[0, 1] = prices[1, 1] = 0.0
    for c in range(4):
        prices[c, 0], prices[c, 1] = (
            clip(prices[c, 0] / dt**3, LEAST_PRICE, MOST_PRICE),
            clip(prices[c, 1], LEAST_PRICE, MOST_PRICE),
        )
        prices[c, 2] = prices[c, 1] + k.straightness * prices[c, 0] * dt * dt


@entry(BUFFER, OFFLINE, ROWS, TABLE, INTS, TABLE, TABLE, TABLE)
def write(
    buffer: Bytes, k: Offline, rows: Rows, stretches: Floats, places: Ints, work: Floats, prices: Floats, result: Floats
) -> int:
    """Write the stretches' rows in order of frame, and return their number. None is filled in behind an obstacle.

    Args:
        places: For each frame that a stretch spans, its first row in `result`. A stretch's first frame is at PLACE.
        work, prices: Scratch of (4 + the longest stretch's frames, WORK_COLUMNS) and (4, 5).
    """
    state = open_state(buffer)
    settings, box = state.settings[0], state.detections[0]
    for stretch in stretches:
        count, row = signed(stretch[FRAMES]), signed(stretch[FIRST_ROW])
        for i in range(count + 4):
            for c in range(WORK_COLUMNS):
                work[i, c] = 0.0
        read_box(rows, row, box)
        x, y, width, height, score = box.x, box.y, box.width, box.height, rows.table[row, 6]
        while row != NONE and row <= stretch[LAST_ROW]:
            read_box(rows, row, box)
            here = work[2 + signed(rows.table[row, 0] - stretch[FIRST_FRAME])]
            here[0], here[1], here[2], here[3] = (
                box.x - x,
                box.y - y,
                math.log(box.width / width),
                math.log(box.height / height),
            )
            here[WEIGHT], here[ROW] = 1.0 / (1.0 + k.smooth_doubt * box.doubt), row
            row = signed(rows.after[row])
        _set_prices(state.statistics[0].mean, k, rows.frame_s, prices)
        _loosen(work, count, k, rows.frame_s, prices)
        smooth(work, count, prices)
        for i in range(count):
            here, place = work[2 + i], signed(stretch[PLACE]) + i
            box.x, box.y = x + here[0], y + here[1]
            box.width, box.height = width * math.exp(here[2]), height * math.exp(here[3])
            source = here[ROW] if here[WEIGHT] else -1.0
            score = rows.table[signed(source), 6] if here[WEIGHT] else score
            out = result[places[place]]
            places[place] += 1
            out[0], out[1], out[2], out[3] = (
                stretch[FIRST_FRAME] + i,
                stretch[ID],
                box.x - 0.5 * box.width,
                box.y - 0.5 * box.height,
            )
            out[4], out[5], out[6], out[7], out[8] = box.width, box.height, score, stretch[CLASS], source
            if source < 0.0 and (
                not settings.predict_hidden
                or (
                    settings.map_layers and covered(state, OBSTACLES, box.x, box.y, box.width, box.height) > WELL_HIDDEN
                )
            ):
                out[1] = -1.0
    kept = 0
    for n in range(len(result)):
        if result[n, 1] >= 0.0:
            for c in range(9 * (kept != n)):
                result[kept, c] = result[n, c]
            kept += 1
    return kept
