"""A camera's `Scene`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from osmo_fast.config import check_size
from osmo_fast.io.output import replacing
from osmo_fast.rows import Bytes, Flags, Floats
from osmo_fast.scene.file import pack, read_arrays, unpack

SIZE_COLUMNS = ("class", "objects", "samples", "foot", "height", "foot_var", "cov", "slope", "residual_var")
_SIZE_POWERS = np.array([0, 0, 0, 1, 1, 2, 2, 0, 0])  # of a length, in each column
SAME_SHAPE = 0.02  # widths over heights that differ by less are one shape: codecs round sizes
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
        settled = isinstance(given, np.ndarray) and given.flags.owndata and not given.flags.writeable  # as a Scene's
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
        (width, height), original = (size := check_size(size)), self.original
        if not same_shape(original.size, size):
            raise ValueError(
                "the scene is of {}x{} pictures, ".format(*original.size)
                + f"and these are {width}x{height}, another shape; learn a scene from this camera"
            )
        obstacles, ignore, *_ = *(resized_mask(mask, size) for mask in self.masks()), None
        sizes = original.sizes * (height / original.size[1]) ** _SIZE_POWERS
        scene = replace(self, obstacles=obstacles, ignore=ignore, sizes=sizes)
        vars(scene)["_original"] = original
        return scene

    @property
    def original(self) -> Scene:
        """Before any `resized`. Each size is made from it, so that errors do not add up."""
        return cast(Scene, vars(self).get("_original", self))

    def masks(self) -> list[Flags]:
        """The original's obstacles, and its zones to ignore if it has any."""
        return [mask for mask in (self.original.obstacles, self.original.ignore) if mask is not None]

    def save(self, path: str | PathLike[str]) -> None:
        """Write one file, whole or not at all. docs/scenes.md gives its format."""
        with replacing(Path(path)) as file:
            file.write(self.to_bytes())

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Scene:
        return cls._from_arrays(read_arrays(Path(path)))

    def to_bytes(self) -> bytes:
        """What `save` writes."""
        given = {name: getattr(self, name) for name in ("obstacles", "ignore", "background", "sizes")}
        arrays = {name: array for name, array in given.items() if array is not None}
        arrays |= {"note": np.frombuffer(self.note.encode(), np.uint8), "whole_picture": np.array([self.whole_picture])}
        return pack(arrays | {APPEARANCE + name: np.asarray(array) for name, array in self.appearance.items()})

    @classmethod
    def from_bytes(cls, data: bytes) -> Scene:
        return cls._from_arrays(unpack(data, "the data"))

    def __reduce__(self) -> tuple[Any, ...]:
        return Scene.from_bytes, (self.to_bytes(),)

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
