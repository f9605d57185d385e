"""A long table, set aside on disk so that it can be surveyed first, and then gone through in flat memory."""

import tempfile
import weakref
from collections.abc import Iterator

import numpy as np

from osmo_fast.rows import FRAME, Floats

IN_MEMORY_BYTES = 2**26
LONGEST_FRAME = 2**20  # rows. A longer one comes in parts, each of which the tracker refuses.


class Spool:
    """`span` is the first row's frame and the last's, and `in_order` whether no frame is before the one above it."""

    def __init__(self) -> None:
        self._file, self._shapes = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES), list[tuple[int, ...]]()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.in_order, self.span = True, (0, 0)

    def add(self, rows: Floats) -> None:
        if not len(rows):
            return
        first, last = self.span if self._shapes else (int(rows[0, FRAME]),) * 2
        self.in_order &= bool((np.diff(rows[:, FRAME], prepend=last) >= 0).all())
        self.span = first, int(rows[-1, FRAME])
        self._shapes.append(rows.shape)
        try:
            self._file.write(np.ascontiguousarray(rows).data)
        except OSError as error:
            raise OSError(f"cannot set the table aside ({error.strerror}); name a folder with room as TMPDIR") from None

    def __iter__(self) -> Iterator[Floats]:
        """Parts of whole frames."""
        self._file.seek(0)
        held: list[Floats] = []
        for number, shape in enumerate(self._shapes, 1):
            rows = np.vstack([*held, np.frombuffer(self._file.read(8 * shape[0] * shape[1])).reshape(shape)])
            whole = number == len(self._shapes) or len(rows) - shape[0] > LONGEST_FRAME or not self.in_order
            end = len(rows) if whole else int(rows[:, FRAME].searchsorted(rows[-1, FRAME]))
            held = [rows[end:]]
            if end:
                yield rows[:end]
