"""A camera's `Scene`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from osmo_fast.arrays import Bytes, Flags, Floats
from osmo_fast.config import check_size
from osmo_fast.scene.file import pack, read_arrays, unpack, write_arrays

SIZE_COLUMNS = ("class", "objects", "samples", "foot", "height", "foot_var", "cov", "slope", "residual_var")
_SIZE_POWERS = np.array([0, 0, 0, 1, 1, 2, 2, 0, 0])  # of a length, in each column
SAME_SHAPE = 0.02  # widths over heights that differ by less are one shape: codecs round sizes
MAP_CELLS = 384  # along the longer side of the maps that the tracker uses
APPEARANCE = "appearance/"


@dataclass(frozen=True, eq=False)
class Scene:
    """What is known of one fixed camera's view, of H by W pixels. It does not change once made.

    Attributes:
        obstacles: (H, W), true where something hides objects that pass behind it.
        ignore: (H, W), true in zones whose detections are dropped. None is no such zone.
        background: (h, w, 3) BGR, the view with no objects in it, at most 960 pixels a side. None without video.
        sizes: (C, 9) for each class, the line of height over the foot's y. See `expected_height`.
        appearance: Named arrays of an appearance model that was fitted to this camera.
        note: What learning found, or why it found nothing.
        whole_picture: False if the picture's size was unknown, so that the maps span only the detections.

    >>> pillar = np.zeros((480, 640), bool)
    >>> pillar[:, 300:340] = True
    >>> int(Scene(pillar).resized((1280, 960)).obstacles[0].sum())
    80
    """

    obstacles: Flags
    ignore: Flags | None = None
    background: Bytes | None = None
    sizes: Floats = field(default_factory=lambda: np.empty((0, len(SIZE_COLUMNS))))
    appearance: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    note: str = ""
    whole_picture: bool = True

    def __post_init__(self) -> None:
        self._keep("obstacles", bool, (None, None))
        check_size(self.size)
        self._keep("sizes", np.float64, (None, len(SIZE_COLUMNS)))
        if not np.isfinite(self.sizes).all():
            raise ValueError("`sizes` holds NaN or infinity; pass finite numbers")
        if self.ignore is not None:
            self._keep("ignore", bool, self.obstacles.shape)
        if self.background is not None:
            self._keep("background", np.uint8, (None, None, 3))

    def _keep(self, name: str, dtype: type, shape: tuple[int | None, ...]) -> None:
        given = getattr(self, name)
        settled = (
            isinstance(given, np.ndarray) and given.flags.owndata and not given.flags.writeable
        )  # as a Scene's are
        array: NDArray[Any] = np.array(given, dtype, order="C", copy=None if settled else True)
        if array.ndim != len(shape) or any(
            want not in (None, got) for want, got in zip(shape, array.shape, strict=True)
        ):
            raise ValueError(f"`{name}` has shape {array.shape}; pass {str(shape).replace('None', 'any')}")
        array.flags.writeable = False
        object.__setattr__(self, name, array)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.obstacles.shape[1], self.obstacles.shape[0]

    def expected_height(self, foot_y: ArrayLike, label: float = -1) -> Floats:
        """The height of a box of class `label` whose lower edge is at `foot_y`. NaN for a class that was not seen."""
        row = next((row for row in self.sizes if row[0] == label), np.full(len(SIZE_COLUMNS), np.nan))
        fit = dict(zip(SIZE_COLUMNS, row, strict=True))
        return np.asarray(fit["height"] + fit["slope"] * (np.asarray(foot_y) - fit["foot"]))

    def resized(self, size: tuple[int, int]) -> Scene:
        """Return the scene for the same view in pictures of another width and height. Another shape is refused."""
        if tuple(size) == self.size or not self.whole_picture:
            return self
        width, height = size = check_size(size)
        if not same_shape(self.size, size):
            raise ValueError(
                f"the scene is of {self.size[0]}x{self.size[1]} pictures, and these are {width}x{height}, another "
                "shape; learn a scene from this camera"
            )
        return replace(
            self,
            obstacles=resized_mask(self.obstacles, size),
            ignore=None if self.ignore is None else resized_mask(self.ignore, size),
            sizes=self.sizes * (height / self.size[1]) ** _SIZE_POWERS,
        )

    @cached_property
    def maps(self) -> tuple[NDArray[np.int32], float]:
        """For the tracker: summed-area tables of what hides and of what is ignored, if any, and their cells a pixel."""
        ignored = [self.ignore] if self.ignore is not None and self.ignore.any() else []
        scale = min(1.0, MAP_CELLS / max(self.size))
        if not ignored and not self.obstacles.any():
            return np.empty((0, 0, 0), np.int32), scale
        size = scaled_size(self.size, scale)
        layers = [resized_mask(mask, size) for mask in (self.obstacles, *ignored)]
        layers[0] |= layers[-1]
        tables = np.pad(layers, ((0, 0), (1, 0), (1, 0))).cumsum(1, np.int32).cumsum(2, np.int32)
        return tables[: len(layers) if layers[0].any() else 0], scale

    def save(self, path: str | PathLike[str]) -> None:
        """Write one file, whole or not at all. docs/scenes.md gives its format."""
        write_arrays(Path(path), self._arrays())

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Scene:
        return cls._from_arrays(read_arrays(Path(path)))

    def to_bytes(self) -> bytes:
        """What `save` writes."""
        return pack(self._arrays())

    @classmethod
    def from_bytes(cls, data: bytes) -> Scene:
        return cls._from_arrays(unpack(data, "the data"))

    def __reduce__(self) -> tuple[Any, ...]:
        return Scene.from_bytes, (self.to_bytes(),)

    def _arrays(self) -> dict[str, NDArray[Any]]:
        given = {name: getattr(self, name) for name in ("obstacles", "ignore", "background", "sizes")}
        return {
            **{name: array for name, array in given.items() if array is not None},
            "note": np.frombuffer(self.note.encode(), np.uint8),
            "whole_picture": np.array([self.whole_picture]),
            **{APPEARANCE + name: np.asarray(array) for name, array in self.appearance.items()},
        }

    @classmethod
    def _from_arrays(cls, arrays: dict[str, NDArray[Any]]) -> Scene:
        return cls(
            arrays["obstacles"],
            arrays.get("ignore"),
            arrays.get("background"),
            arrays["sizes"],
            {name.removeprefix(APPEARANCE): a for name, a in arrays.items() if name.startswith(APPEARANCE)},
            arrays["note"].tobytes().decode(),
            bool(arrays["whole_picture"][0]),
        )


def as_scene(scene: Scene | str | PathLike[str] | None) -> Scene | None:
    if scene is None or isinstance(scene, Scene):
        return scene
    if not isinstance(scene, str | PathLike):
        raise TypeError(f"`scene` is a {type(scene).__name__}; pass a Scene, or the path of one")
    return Scene.load(scene)


def same_shape(size: tuple[int, int], other: tuple[int, int]) -> bool:
    return abs(size[0] * other[1] / (size[1] * other[0]) - 1) <= SAME_SHAPE


def scaled_size(size: tuple[int, ...], scale: float) -> tuple[int, int]:
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def resized_mask(mask: Flags, size: tuple[int, int]) -> Flags:
    """Each new pixel takes the value at its centre."""
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new) for new, old in zip(size[::-1], mask.shape, strict=True)
    )
    if len(rows) > len(mask):  # whole rows are quick to copy, so the columns are picked where there are fewer
        return np.asarray(mask.take(columns, axis=1).take(rows, axis=0))
    return np.asarray(mask.take(rows, axis=0).take(columns, axis=1))
