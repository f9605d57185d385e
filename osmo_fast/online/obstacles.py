"""The scene structure model (OSMO section 4): who is behind an obstacle, and where and when they will come out."""

import math

from osmo_fast.arrays import Record
from osmo_fast.native.jit import kernel
from osmo_fast.native.lowlevel import clip, greater, lesser, relative_difference, rough_log, signed, unsigned
from osmo_fast.online import motion, sizes
from osmo_fast.online.state import State

OBSTACLES, IGNORED = 0, 1  # the scene's two maps. An ignored zone hides objects too, so it is in both.
HIDDEN = 0.5  # the share of a box that an obstacle must cover to hide it
WELL_HIDDEN = 0.6  # the share at which the tracker acts on it. Behind less, motion alone does as well.
MARCH_STEPS, MARCH_STEP = 200, 0.2  # the far side is looked for in steps of this share of the box
PATH_SAMPLES = 3
SEARCH_MARGIN = 0.15  # in heights
STOP_WEIGHT_Y = 4.0  # who turns back tends to come out at the depth at which they went in
TAILS = 4.0  # heavier than in the open, since more can happen
SHORTEST_CROSSING_S = 0.3  # added to both times before they are compared, since tracks end and start a little late


@kernel
def covered(state: State, layer: int, x: float, y: float, width: float, height: float) -> float:
    """The share of a box that lies in one of the scene's maps, from that map's summed-area table."""
    k = state.settings[0]
    columns, rows = k.map_columns, k.map_rows  # of the table, which has one more of each than the map
    left = math.floor(clip((x - 0.5 * width) * k.map_scale + 0.5, -1e9, 1e9))
    top = math.floor(clip((y - 0.5 * height) * k.map_scale + 0.5, -1e9, 1e9))
    across, down = (
        signed(clip(width * k.map_scale + 0.5, 1.0, 1e9)),
        signed(clip(height * k.map_scale + 0.5, 1.0, 1e9)),
    )
    first, last = min(max(left, 0), columns - 1), min(max(left + across, 0), columns - 1)
    above = (layer * rows + min(max(top, 0), rows - 1)) * columns
    below = (layer * rows + min(max(top + down, 0), rows - 1)) * columns
    table = state.maps
    inside = (table[unsigned(below + last)] - table[unsigned(below + first)]) - (
        table[unsigned(above + last)] - table[unsigned(above + first)]
    )
    return float(inside / (across * down))


@kernel
def hidden_share(state: State, track: Record, x: float, y: float) -> float:
    return covered(state, OBSTACLES, x, y, track.x.size, track.y.size)


@kernel
def in_search_area(state: State, x: float, y: float, width: float, height: float) -> bool:
    """The paper enlarges each obstacle's box. Enlarging the object's instead suits obstacles of any shape."""
    margin = SEARCH_MARGIN * height
    return bool(covered(state, OBSTACLES, x, y, width + margin, height + margin) > state.settings[0].search_share)


@kernel
def _far_side_s(state: State, track: Record) -> float:
    """How long from now until a track that keeps its course is clear of the obstacle ahead, or infinity.

    It also sets the track's `depth`.
    """
    step_s = MARCH_STEP / (abs(track.x.speed) / track.x.size + abs(track.y.speed) / track.y.size + 1e-9)
    for step in range(MARCH_STEPS):
        ahead_s = step * step_s
        share = hidden_share(state, track, track.x.at + track.x.speed * ahead_s, track.y.at + track.y.speed * ahead_s)
        # Out means less hidden than it was, and no longer hidden. With nothing ahead, it is out after two sizes.
        if share < HIDDEN and (share < 0.8 * track.depth or step * MARCH_STEP >= 2.0):
            return float(ahead_s)
        track.depth = greater(share, track.depth)
    return math.inf


@kernel
def watch(state: State, track: Record) -> None:
    """Note how hidden an unseen track is. Once it is in a search area, predict when it will be out."""
    track.hidden = hidden_share(state, track, track.x.at, track.y.at)
    if track.out_s == 0.0 and in_search_area(state, track.x.at, track.y.at, track.x.size, track.y.size):
        track.out_s = track.unseen_s + _far_side_s(state, track)


@kernel
def is_behind(track: Record) -> bool:
    """Whether an unseen track went, or is about to go, well behind an obstacle."""
    return bool(track.depth > WELL_HIDDEN)


@kernel
def _emergence(state: State, newcomer: Record) -> float:
    """How hidden a newcomer would have been, half its size before it was first seen."""
    x, y = newcomer.x, newcomer.y
    back_s = newcomer.age_s + 0.5 / (abs(x.speed) / x.size + abs(y.speed) / y.size + 0.1)
    return hidden_share(state, newcomer, x.at - x.speed * back_s, y.at - y.speed * back_s)


@kernel
def shares_obstacle(state: State, lost: Record, newcomer: Record, off_x: float, off_y: float) -> bool:
    """Whether the way from where `lost` was last seen to where `newcomer` was first seen stays by an obstacle."""
    x, y = newcomer.x.at - newcomer.x.speed * newcomer.age_s, newcomer.y.at - newcomer.y.speed * newcomer.age_s
    for sample in range(PATH_SAMPLES):
        back = sample / PATH_SAMPLES
        if not in_search_area(state, x - back * off_x, y - back * off_y, lost.x.size, lost.y.size):
            return False
    return True


@kernel
def scene_cost(state: State, lost: Record, newcomer: Record, way_x: float, way_y: float) -> float:
    """Eq. 2 in a search area, less a gain. The way is from where one was last seen to where the other was first seen.

    The paper's variances are fixed, in pixels and frames. Here they grow with the length of the way, times are
    compared as a ratio, and heights are compared too. The paper has no case for stopping or turning back.
    """
    k, per_height, gap_s = state.settings[0], 1.0 / lost.y.size, lost.unseen_s - newcomer.age_s
    grown = lost.y.size + sizes.fit_of(state.sizes, lost.label).slope * (newcomer.y.at - lost.y.at)
    size = relative_difference(newcomer.y.size, greater(grown, 0.0)) ** 2 / k.exit_size_var
    x, y = way_x * per_height, way_y * per_height

    footage = state.footage[0]
    weight_y = STOP_WEIGHT_Y * footage.x.speed_var / footage.y.speed_var
    wandered = (x * x + weight_y * y * y) / (k.exit_var + k.exit_stop_speed_var * gap_s**2)
    cost = _misfit_cost(wandered + size) + k.exit_stop_cost
    if lost.out_s < math.inf:
        far_x, far_y = lost.x.speed * lost.out_s * per_height, lost.y.speed * lost.out_s * per_height
        var = k.exit_var + k.exit_drift * (far_x**2 + far_y**2)
        time = rough_log((gap_s + SHORTEST_CROSSING_S) / (lost.out_s + SHORTEST_CROSSING_S)) ** 2 / k.exit_time_var
        passed = _misfit_cost(((x - far_x) ** 2 + (y - far_y) ** 2) / var + time + size) + rough_log(var)
        cost = lesser(passed, cost)
    gain = k.exit_gain + k.exit_emerging_gain * _emergence(state, newcomer)
    return float(cost + k.exit_wait_cost * rough_log(1.0 + gap_s) - gain)


@kernel
def _misfit_cost(squared_deviations: float) -> float:
    return motion.misfit_cost(squared_deviations, TAILS)
