"""The parts of a step that repair another tracker's output (OSMO section 6).

Its boxes are the detections, and its ids are hints. CUT is what happens when a box fits its hint's track too badly:
the track is then lost, the box starts a new one, and LINK has both to choose from.
"""

from osmo_fast.native.jit import kernel, routine
from osmo_fast.native.lowlevel import greater, lesser, overlap, signed, unsigned
from osmo_fast.online import gallery, tentative
from osmo_fast.online import grid as grids
from osmo_fast.online.obstacles import OBSTACLES, covered
from osmo_fast.online.records import ENDED, TENTATIVE
from osmo_fast.online.state import State, open_state
from osmo_fast.rows import DETECTED, INPUT_ID, TRACK_ID, TRACK_INDEX, Bytes, Floats, Record

MOST_HIDDEN, MUCH_HIDDEN = 0.8, 0.4  # shares of a box
SUPPORT_IOU = 0.4
LONGEST_LOOK_S = 0.2  # one box counts for no longer, whatever the frame rate
NAMING_S, NAMING_HITS = 0.5, 4  # the other tracker gets both to name a new object, before its detections get an id
LEAST_DESCRIPTORS = 10.0  # must have shown how alike one object's descriptors are, before any can cut a track
FORBIDDEN = 1e6  # as a cost
ID_BLOCK = 1_000_000  # new ids count from the next multiple of this above the input's


@kernel
def _hint(state: State, detection: Record) -> int:
    """The input's id plus 1, or 0."""
    return int(state.gallery.glances[detection.source].hint)


@kernel
def _is_supported(state: State, rows: Floats, box: Record) -> bool:
    """Whether the detector saw it too. Those detections are then used up."""
    supported = False
    for n in range(grids.search(state.grid, box.x, box.y, box.width, box.height, 0)):
        other = state.detections[state.grid.found[n]]
        shared = overlap(box.x, box.width, other.x, other.width) * overlap(box.y, box.height, other.y, other.height)
        if rows[other.source, INPUT_ID] < 0.0 and shared > SUPPORT_IOU * (
            box.width * box.height + other.width * other.height - shared
        ):
            other.taken = supported = True
    return supported


@routine
def wash(buffer: Bytes, rows: Floats, detections: int) -> int:
    """WASH: drop the boxes that the tracker made up inside an obstacle, and the used detections. Counts the rest."""
    state = open_state(buffer)
    k, progress, distances, kept = state.settings[0], state.progress[0], state.gallery.distances[0], 0
    for row in range(len(rows)):
        state.gallery.glances[row].hint = max(signed(rows[row, INPUT_ID]) + 1, 0)
        progress.last_id = max(progress.last_id, (state.gallery.glances[row].hint // ID_BLOCK + 1) * ID_BLOCK)
        distances.detected |= rows[row, INPUT_ID] == DETECTED
    for index in range(detections):
        box = state.detections[index]
        if _hint(state, box):
            unsupported = not _is_supported(state, rows, box) and distances.detected
            hidden = covered(state, OBSTACLES, box.x, box.y, box.width, box.height) if k.map_layers else 0.0
            box.taken = hidden > (MUCH_HIDDEN if unsupported else MOST_HIDDEN)
            box.confidence, box.shortfall = state.statistics[0].mean.confidence, k.hint_unsupported * unsupported
    for index in range(detections):
        box = state.detections[index]
        if not box.taken:
            grids.add(state.grid, kept, box.x, box.y, box.height)
            state.detections[kept] = box
            kept += 1
    grids.sort(state.grid, kept)
    return kept


@kernel
def has_changed(state: State, slot: int, source: int, dt: float) -> bool:
    """CUT by appearance: whether the boxes under a track's id have looked unlike it for long enough."""
    k, memory = state.settings[0], state.gallery.memories[slot]
    if state.gallery.distances[0].same.weight < LEAST_DESCRIPTORS:
        return False
    unlike = gallery.detection_cost(state.gallery, slot, source) - k.cut_allowance
    memory.unlike = greater(memory.unlike + unlike * lesser(dt, LONGEST_LOOK_S), 0.0)
    return bool(memory.unlike > k.cut_evidence)


@kernel
def _excuse_a_change_of_light(state: State) -> None:
    """When most of several objects look unlike themselves at once, none has swapped."""
    seen = unlike = 0
    for slot in range(state.progress[0].tracks):
        if state.tracks[slot].id > 0 and state.tracks[slot].misses == 0:
            seen, unlike = seen + 1, unlike + (state.gallery.memories[slot].unlike > 0.0)
    for slot in range(state.progress[0].tracks if unlike > max(2, seen // 2) else 0):
        state.gallery.memories[slot].unlike = 0.0


@routine
def cut(buffer: Bytes) -> None:
    """Bar each track from the box under its id, if that has looked unlike it for long enough."""
    state = open_state(buffer)
    for slot in range(state.progress[0].tracks):
        box, memory, note = state.tracks[slot].box, state.gallery.memories[slot], state.notes[slot]
        note.barred = -1
        near = grids.search(state.grid, box.x, box.y, box.width, box.height, 0) if state.turn[0].shown else 0
        for n in range(near * (memory.hint > 0)):
            detection = state.detections[state.grid.found[n]]
            own = _hint(state, detection) == memory.hint > 0
            if own and has_changed(state, slot, signed(detection.source), state.turn[0].dt):
                memory.hint, memory.unlike, note.barred = 0, 0.0, state.grid.found[n]
    if state.turn[0].shown:
        _excuse_a_change_of_light(state)


@kernel
def hint_cost(state: State, slot: int, column: int) -> float:
    """What the input's id adds to a match's cost."""
    k, hint = state.settings[0], _hint(state, state.detections[column])
    if not hint:
        return 0.0
    if state.tracks[slot].id == TENTATIVE or column == state.notes[slot].barred:
        return FORBIDDEN
    return float(-k.hint_gain if hint == state.gallery.memories[slot].hint else k.hint_change)


@kernel
def link_cost(state: State, lost: int, newcomer: int) -> float:
    """What the input's ids add to a link's cost."""
    k, memories = state.settings[0], state.gallery.memories
    same = memories[lost].hint > 0 and memories[lost].hint == memories[newcomer].hint
    same = same and gallery.track_cost(state.gallery, lost, newcomer) < k.cut_link
    return float(-k.hint_link_gain if same else k.hint_link_change)


@routine
def admit(buffer: Bytes) -> int:
    """List in `state.chosen` the boxes that no track took, since each needs an id now, and the tracks with a new id."""
    state = open_state(buffer)
    k, progress, turn, newcomers = state.settings[0], state.progress[0], state.turn[0], 0
    for slot in range(progress.tracks):
        track, memory = state.tracks[slot], state.gallery.memories[slot]
        hint = state.gallery.glances[track.source].hint if track.source >= 0 else 0
        if track.source >= 0 and hint != memory.hint:
            memory.unlike = 0.0
        if hint and track.id == TENTATIVE:  # it leapt to a box that is about to get a track of its own
            track.id = ENDED
        elif hint:
            memory.hint = hint
            if turn.refresh and track.age_s < k.hint_late_s and not memory.linked:
                state.chosen[unsigned(newcomers)] = slot
                newcomers += 1
    for index in range(turn.detections):
        detection = state.detections[index]
        if _hint(state, detection) and not detection.taken:
            slot = state.chosen[unsigned(newcomers)] = tentative.start(buffer, index)
            state.gallery.memories[slot].hint = _hint(state, detection)
            state.tracks[slot].box_odds, detection.taken = tentative.CERTAIN, True
            newcomers += 1
    return newcomers


@kernel
def new_id(state: State, slot: int, highest_before: int) -> int:
    """For a new track: the input's id, or a new one if it has none or another track holds it; or 0 for none yet."""
    progress, distances, hint = state.progress[0], state.gallery.distances[0], state.gallery.memories[slot].hint
    if not hint and (state.tracks[slot].age_s < NAMING_S or state.tracks[slot].hits < NAMING_HITS):
        return TENTATIVE
    for other in range(progress.tracks if 0 < hint <= highest_before else 0):
        hint *= state.tracks[other].id != hint
    progress.last_id += not hint
    distances.highest_id = max(distances.highest_id, hint or progress.last_id)
    return int(hint or progress.last_id)


@kernel
def restore(out: Floats, written: int, rows: Floats) -> None:
    """Give the input's boxes back as they came, under ids on its scale."""
    for n in range(written):
        out[n, TRACK_ID] -= 1.0
        for column in range(4 * (out[n, TRACK_INDEX] >= 0.0)):
            out[n, column] = rows[signed(out[n, TRACK_INDEX]), column]
