"""The scene structure model (OSMO section 4): who is behind an obstacle, and where and when they will come out."""

import math

from osmo_fast.arrays import Record
from osmo_fast.kernels.jit import kernel
from osmo_fast.kernels.lowlevel import clip, greater, rough_log, signed, unsigned
from osmo_fast.kernels.state import State

OBSTACLES, IGNORED = 0, 1  # the scene's two maps. An ignored zone hides objects too, so it is in both.
HIDDEN = 0.5  # the share of a box that an obstacle must cover to hide it
MARCH_STEPS, MARCH_STEP = 200, 0.2  # the far side is looked for in steps of this share of the box
PATH_SAMPLES = 3
SHORTEST_CROSSING_S = 0.3  # added to both times before they are compared, since tracks end and start a little late


@kernel
def covered(state: State, layer: int, x: float, y: float, width: float, height: float) -> float:
    """The share of a box that lies in one of the scene's maps, from that map's summed-area table."""
    k = state.settings[0]
    columns, rows = k.map_columns, k.map_rows  # of the table, which has one more of each than the map
    left = math.floor(clip((x - 0.5 * width) * k.map_scale + 0.5, -1e9, 1e9))
    top = math.floor(clip((y - 0.5 * height) * k.map_scale + 0.5, -1e9, 1e9))
    across, down = (signed(clip(width * k.map_scale + 0.5, 1.0, 1e9)), signed(clip(height * k.map_scale + 0.5, 1.0, 1e9)))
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
def in_search_area(state: State, track: Record, x: float, y: float) -> bool:
    """The paper enlarges each obstacle's box. Enlarging the object's instead suits obstacles of any shape."""
    k = state.settings[0]
    margin = k.search_margin * track.y.size
    return bool(covered(state, OBSTACLES, x, y, track.x.size + margin, track.y.size + margin) > k.search_share)


@kernel
def _far_side_s(state: State, track: Record) -> float:
    """How long from now until a track that keeps its course is clear of the obstacle ahead, or infinity."""
    step_s = MARCH_STEP / (abs(track.x.speed) / track.x.size + abs(track.y.speed) / track.y.size + 1e-9)
    most = 0.0
    for step in range(MARCH_STEPS):
        ahead_s = step * step_s
        share = hidden_share(state, track, track.x.at + track.x.speed * ahead_s, track.y.at + track.y.speed * ahead_s)
        # Out means less hidden than it was, and no longer hidden. With nothing ahead, it is out after two sizes.
        if share < HIDDEN and (share < 0.8 * most or step * MARCH_STEP >= 2.0):
            return float(ahead_s)
        most = greater(share, most)
    return math.inf


@kernel
def watch(state: State, track: Record) -> None:
    """Note how hidden an unseen track is. Once it is in a search area, predict when it will be out."""
    track.hidden = hidden_share(state, track, track.x.at, track.y.at)
    if track.out_s == 0.0 and in_search_area(state, track, track.x.at, track.y.at):
        track.out_s = track.unseen_s + _far_side_s(state, track)


@kernel
def shares_obstacle(state: State, lost: Record, newcomer: Record, off_x: float, off_y: float) -> bool:
    """Whether the way from where `lost` was last seen to where `newcomer` was first seen stays by an obstacle."""
    x, y = newcomer.x.at - newcomer.x.speed * newcomer.age_s, newcomer.y.at - newcomer.y.speed * newcomer.age_s
    for sample in range(PATH_SAMPLES):
        back = sample / PATH_SAMPLES
        if not in_search_area(state, lost, x - back * off_x, y - back * off_y):
            return False
    return True


@kernel
def scene_misfit(lost: Record, newcomer: Record, off_x: float, off_y: float, k: Record) -> tuple[float, float]:
    """Eq. 2 in a search area: squared deviations from the far-side prediction and its time, and their log variance.

    The paper's variances are fixed, in pixels and frames. Here they grow with the length of the way, and time is
    compared as a ratio. The newcomer's velocity is compared too.
    """
    per_height = 1.0 / lost.y.size
    way_x, way_y = lost.x.speed * lost.out_s * per_height, lost.y.speed * lost.out_s * per_height
    var = k.exit_var + k.exit_drift * (way_x**2 + way_y**2)
    place = ((off_x * per_height - way_x) ** 2 + (off_y * per_height - way_y) ** 2) / var
    gap_s = lost.unseen_s - newcomer.age_s
    time = rough_log((gap_s + SHORTEST_CROSSING_S) / (lost.out_s + SHORTEST_CROSSING_S)) ** 2 / k.exit_time_var
    change = ((newcomer.x.speed - lost.x.speed) ** 2 + (newcomer.y.speed - lost.y.speed) ** 2) * per_height**2
    speed_var = newcomer.x.speed_var + k.exit_speed_var * (lost.x.speed**2 + lost.y.speed**2) * per_height**2
    return place + time + change / speed_var, rough_log(var)
