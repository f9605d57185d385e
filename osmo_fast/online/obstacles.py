"""The scene structure model (OSMO section 4): who is behind an obstacle, and where and when they will come out."""

import math

from osmo_fast.native.jit import kernel
from osmo_fast.native.lowlevel import clip, greater, lesser, relative_difference, rough_log, signed, unsigned
from osmo_fast.native.vectors import Vector, load4, most, vector
from osmo_fast.online import describe, kalman, sizes
from osmo_fast.online.boxes import sides
from osmo_fast.online.state import State
from osmo_fast.rows import Record

OBSTACLES, IGNORED = 0, 1  # the scene's two maps. An ignored zone hides objects too, so it is in both.
HIDDEN = 0.5  # the share of a box that an obstacle must cover to hide it
WELL_HIDDEN = 0.6  # the share at which the tracker acts on it. Behind less, motion alone does as well.
MARCH_STEPS, MARCH_STEP = 200, 0.2  # the far side is looked for in steps of this share of the box
PATH_SAMPLES = 3
SEARCH_MARGIN = 0.15  # in heights
STOP_WEIGHT_Y = 4.0  # who turns back tends to come out at the depth at which they went in
CUT = 0.5  # the share of its area below which a box was going behind something
SHORTEST_CUT_S = 0.15  # that says as much of a speed as the filters do
PASSING_VAR, PASSING_DRIFT, PASSING_GAIN = 0.03, 0.01, 1.5  # as `exit_var`, `exit_drift` and `exit_gain`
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
    return covered(state, OBSTACLES, x, y, track.box.width, track.box.height)


@kernel
def in_search_area(state: State, x: float, y: float, width: float, height: float) -> bool:
    """The paper enlarges each obstacle's box. Enlarging the object's instead suits obstacles of any shape."""
    margin = SEARCH_MARGIN * height
    return bool(covered(state, OBSTACLES, x, y, width + margin, height + margin) > state.settings[0].search_share)


@kernel
def _sizes_a_second(track: Record) -> float:
    return float(abs(track.speed.steady.x) / track.box.width + abs(track.speed.steady.y) / track.box.height)


@kernel
def _far_side_s(state: State, track: Record) -> float:
    """How long from now until a track that keeps its course is clear of the obstacle ahead, or infinity.

    It also sets the track's `depth`.
    """
    at, speed = track.at.steady, track.speed.steady
    step_s = MARCH_STEP / (_sizes_a_second(track) + 1e-9)
    for step in range(MARCH_STEPS):
        ahead_s = step * step_s
        share = hidden_share(state, track, at.x + speed.x * ahead_s, at.y + speed.y * ahead_s)
        # Out means less hidden than it was, and no longer hidden. With nothing ahead, it is out after two sizes.
        if share < HIDDEN and (share < 0.8 * track.depth or step * MARCH_STEP >= 2.0):
            return float(ahead_s)
        track.depth = greater(share, track.depth)
    return math.inf


@kernel
def watch(state: State, track: Record) -> None:
    """Note how hidden an unseen track is. Once it is in a search area, predict when it will be out."""
    track.hidden = hidden_share(state, track, track.at.steady.x, track.at.steady.y)
    if track.out_s == 0.0 and in_search_area(
        state, track.at.steady.x, track.at.steady.y, track.box.width, track.box.height
    ):
        track.out_s = track.time_since_update + _far_side_s(state, track)


@kernel
def is_behind(track: Record) -> bool:
    """Whether an unseen track went, or is about to go, well behind an obstacle."""
    return bool(track.depth > WELL_HIDDEN)


@kernel
def _emergence(state: State, newcomer: Record) -> float:
    """How hidden a newcomer would have been, half its size before it was first seen."""
    first, speed, back_s = newcomer.first, newcomer.speed.steady, 0.5 / (_sizes_a_second(newcomer) + 0.1)
    return hidden_share(state, newcomer, first.x - speed.x * back_s, first.y - speed.y * back_s)


@kernel
def shares_obstacle(state: State, lost: Record, newcomer: Record) -> bool:
    """Whether the way from where `lost` was last seen to where `newcomer` was first seen stays by an obstacle."""
    first, last = newcomer.first, lost.last
    for sample in range(PATH_SAMPLES):
        back = sample / PATH_SAMPLES
        x, y = first.x + back * (last.x - first.x), first.y + back * (last.y - first.y)
        if not in_search_area(state, x, y, lost.box.width, lost.box.height):
            return False
    return True


@kernel
def whole_box(lost: Record) -> Vector:
    """Where a track would be that was cut front first. Its back edge shows how fast it was still going."""
    course, speed = load4(lost.course), load4(lost.course_speed)
    across = abs(speed[0]) >= abs(speed[1])
    along = vector((1.0 * across, 1.0 - across, 0.0, 0.0))
    change, since_s = load4(lost.last) - course, lost.age_s - lost.course_age_s
    back = change - math.copysign(0.5, speed[0] if across else speed[1]) * sides(change)
    cut_s = greater(since_s - lost.time_since_update, 0.0)
    return course + since_s * (speed + along * (back - cut_s * speed) * (1.0 / (cut_s + SHORTEST_CUT_S)))


@kernel
def passing_cost(lost: Record, newcomer: Record) -> float:
    """Eq. 2 for an obstacle that no scene has, but that cut the lost track's box as it went out of sight.

    The newcomer should lie within the whole box that the other had, had that kept its course, and go the same way.
    """
    whole, box, speed = whole_box(lost), load4(newcomer.box), load4(lost.course_speed)
    per_unit = kalman.per_unit_of(whole)
    way, own = (whole - load4(lost.course)) * per_unit, kalman.velocity(newcomer)
    squared_way = way[0] ** 2 + way[1] ** 2
    if not kalman.is_cut(lost, CUT) or squared_way < 0.5 or own[0] * speed[0] + own[1] * speed[1] < 0.0:
        return math.inf
    beyond = most(abs(box - whole) + 0.5 * sides(box - whole), 0.0) * per_unit
    var = PASSING_VAR + PASSING_DRIFT * squared_way
    return describe.misfit_cost((beyond[0] ** 2 + beyond[1] ** 2) / var) + rough_log(var) - PASSING_GAIN


@kernel
def scene_cost(state: State, lost: Record, newcomer: Record) -> float:
    """Eq. 2 in a search area, less a gain.

    The paper's variances are fixed, in pixels and frames. Here they grow with the length of the way, times are
    compared as a ratio, and heights are compared too. The paper has no case for stopping or turning back.
    """
    k, at, speed, gap_s = state.settings[0], lost.at.steady, lost.speed.steady, lost.time_since_update - newcomer.age_s
    per_height = 1.0 / at.height
    x = (newcomer.first.x - at.x + speed.x * lost.time_since_update) * per_height
    y = (newcomer.first.y - at.y + speed.y * lost.time_since_update) * per_height
    grown = at.height * (1.0 + sizes.fit_of(state.sizes, lost.label).slope * y)
    size = relative_difference(newcomer.box.height, greater(grown, 0.0)) ** 2 / k.exit_size_var

    typical = state.statistics[0].first_speed_var.steady
    weight_y = STOP_WEIGHT_Y * typical.x / typical.y * (lost.per_unit.y / lost.per_unit.x) ** 2
    wandered = (x * x + weight_y * y * y) / (k.exit_var + k.exit_stop_speed_var * gap_s**2)
    cost = describe.misfit_cost(wandered + size) + k.exit_stop_cost
    if lost.out_s < math.inf:
        far_x, far_y = speed.x * lost.out_s * per_height, speed.y * lost.out_s * per_height
        var = k.exit_var + k.exit_drift * (far_x**2 + far_y**2)
        time = rough_log((gap_s + SHORTEST_CROSSING_S) / (lost.out_s + SHORTEST_CROSSING_S)) ** 2 / k.exit_time_var
        passed = describe.misfit_cost(((x - far_x) ** 2 + (y - far_y) ** 2) / var + time + size) + rough_log(var)
        cost = lesser(passed, cost)
    gain = k.exit_gain + k.exit_emerging_gain * _emergence(state, newcomer)
    return float(cost + k.exit_wait_cost * rough_log(1.0 + gap_s) - gain)
