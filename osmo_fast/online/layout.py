"""Making and growing the state's buffer. Python and libosmo only bring the memory."""

import math

import numpy as np

from osmo_fast.native.jit import entry, kernel
from osmo_fast.native.lowlevel import greater, lesser, signed, unsigned
from osmo_fast.online import gallery
from osmo_fast.online.state import HEAD_BYTES, SLOT_BYTES, SPARE_SLOTS, State, open_state
from osmo_fast.online.step import BUFFER
from osmo_fast.rows import Bytes, Ints, Record

FIRST_CAPACITY = 4 * SPARE_SLOTS
MAP_CELLS = 384  # along the longer side
MASK = BUFFER.copy(readonly=True)


@kernel
def _complete(state: State) -> None:
    k = state.settings[0]
    k.frame_s, k.keep_score, k.scale_known = 1 / k.fps, lesser(k.keep_score, k.start_score), k.score_high > k.score_low
    k.max_lost_s = greater(k.max_lost_s, 1.5 / k.fps)
    k.max_hidden_s = greater(k.max_hidden_s, k.max_lost_s)
    k.score_low, k.score_gain = (k.score_low, 1 / (k.score_high - k.score_low)) if k.scale_known else (0.0, 1.0)
    state.progress[0].clock_s = math.nan


@kernel
def _draw(table: Ints, k: Record, wish: Record, mask: Bytes, other: Bytes) -> bool:
    """The summed-area table of what either mask holds at each cell's centre. Returns whether that is anything."""
    rows, columns = k.map_rows - 1, k.map_columns - 1
    for x in range(columns):  # the first row holds each column's pixel meanwhile
        table[x] = (2 * x + 1) * wish.mask_width // (2 * columns)
    for y in range(rows):
        first, total = (2 * y + 1) * wish.mask_height // (2 * rows) * wish.mask_width, 0
        for x in range(columns):
            pixel, cell = unsigned(first + table[x]), unsigned((y + 1) * k.map_columns + x + 1)
            total += (mask[pixel] | other[pixel]) != 0
            table[cell] = total + (table[cell - unsigned(k.map_columns)] if y else 0)
    for x in range(columns):
        table[x] = 0
    return bool(table[k.map_rows * k.map_columns - 1])


@entry(BUFFER, BUFFER, MASK, MASK)
def lay_out(old: Bytes, new: Bytes, obstacles: Bytes, ignore: Bytes) -> int:
    """Return the bytes that the `wish` in `old` needs. If `new` has them, all zero, move the state into it.

    The masks are the scene's own, whatever the picture's size, so that no error adds up.
    """
    before = open_state(old)
    k, wish, tracks = before.settings[0], before.wish[0], before.progress[0].tracks
    slots = wish.slots + FIRST_CAPACITY if wish.slots or not k.capacity else k.capacity
    if wish.detections:  # each may start a track, and the next frame brings as many again
        slots = 3 * (max(tracks, wish.detections) + wish.detections) // 2 + FIRST_CAPACITY
    capacity, width = -(-slots // SPARE_SLOTS) * SPARE_SLOTS, wish.descriptor_width or k.descriptor_width
    scale, layers, rows, columns = k.map_scale, k.map_layers, k.map_rows, k.map_columns
    if wish.picture_width:
        scale, layers = lesser(MAP_CELLS / max(wish.picture_width, wish.picture_height), 1.0), wish.masks
        rows = max(signed(np.rint(wish.picture_height * scale)), 1) + 1
        columns = max(signed(np.rint(wish.picture_width * scale)), 1) + 1
    descriptors_at = HEAD_BYTES + capacity * SLOT_BYTES + 4 * layers * rows * columns
    if len(new) < descriptors_at + 4 * gallery.rows_for(capacity) * width:
        return int(descriptors_at + 4 * gallery.rows_for(capacity) * width)

    for byte in range(HEAD_BYTES + tracks * before.tracks.itemsize):
        new[byte] = old[byte]
    k = open_state(new).settings[0]
    if not k.capacity:
        _complete(open_state(new))
    k.capacity, k.descriptor_width, k.descriptors_at = capacity, width, descriptors_at
    k.map_scale, k.map_layers, k.map_rows, k.map_columns = scale, layers, rows, columns
    after = open_state(new)
    if wish.picture_width:  # an ignored zone hides objects too
        hides = _draw(after.maps, k, wish, obstacles, ignore if layers > 1 else obstacles)
        k.map_layers = hides + (layers > 1 and _draw(after.maps[rows * columns :], k, wish, ignore, ignore))
    for cell in range(0 if wish.picture_width else len(after.maps)):
        after.maps[cell] = before.maps[cell]
    gallery.carry_over(before.gallery, after.gallery, tracks, wish.descriptor_width > 0)
    return 0
