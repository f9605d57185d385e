"""What a source is: a table, a video, a live source, or a MOTChallenge sequence folder with its seqinfo.ini."""

import configparser
import math
import re
from os import PathLike
from pathlib import Path

from osmo_fast.io.text import read_text
from osmo_fast.notices import ADDRESS

TABLES = {".txt", ".csv"}
IMAGES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}
VIDEOS = {
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".ogv", ".3gp", ".mxf", ".dav", ".gif"),
    *(".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".h264", ".264", ".h265", ".265", ".hevc", ".mjpg", ".mjpeg", ".y4m"),
}
UNKNOWN_FPS = "the frame rate is unknown: no video or seqinfo.ini states it; pass `fps` (--fps)"


def is_address(source: object) -> bool:
    return bool(ADDRESS.match(str(source)))


def is_live(source: object) -> bool:
    """Whether it is an address, or a camera's number and no file's name."""
    camera = isinstance(source, str) and re.fullmatch(r"[0-9]{1,3}", source) and not Path(source).exists()
    return isinstance(source, int) or is_address(source) or bool(camera)


def as_path(source: str | PathLike[str]) -> Path:
    """An address is refused here, before any error about a file could repeat its password."""
    if is_address(source):
        raise ValueError("an address can only be tracked as it comes, by `osmo track` or `follow`; pass a file")
    return Path(source)


def images_in(folder: Path) -> list[Path]:
    """A folder's pictures, in the order of the numbers in their names."""
    return sorted(
        (file for file in folder.iterdir() if file.suffix.lower() in IMAGES and file.name[0] != "."), key=_by_number
    )


def _by_number(path: Path) -> list[int | str]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", path.name))]


def find_footage(source: Path, detects: bool = False) -> Path | None:
    """Return the video that a detector is to run on, or None if the source brings detections.

    With `detects`, the caller has named a detector, so any file is a video and a sequence's detections do not count.
    """
    if not source.is_dir():
        return source if detects or source.suffix.lower() in VIDEOS else None
    if not detects and detection_files(source):
        return None
    return find_video(source) or (source if detects or images_in(source) else None)


def detection_files(sequence: Path) -> list[Path]:
    usual = sequence / "det" / "det.txt"
    return [usual] if usual.is_file() else sorted(sequence.glob("det/[!.]*.txt"))


def find_truth(folder: Path, name: str) -> Path | None:
    """Return a sequence's ground truth in a folder of sequences or of files. `name` may end in a dot and a variant."""
    names = name, name.rpartition(".")[0] or name
    places = (place for stem in names for place in (folder / stem / "gt" / "gt.txt", folder / f"{stem}.txt"))
    return next((place for place in places if place.is_file()), None)


def find_detections(source: Path) -> Path:
    """Return `source` if it is a file, else the detections in that sequence folder."""
    if not source.is_dir():
        return source
    found = detection_files(source)
    if len(found) != 1:
        choices = f"; name one of {', '.join(map(str, found))}" if found else ""
        raise ValueError(f"{source} has no det/det.txt{choices}")
    return found[0]


def find_video(source: Path) -> Path | None:
    """Return a sequence folder's pictures, if it has any. A file has none."""
    return next((path for path in (source / "img1", source / "video.mp4") if path.exists()), None)


def find_seqinfo(table: Path) -> Path | None:
    """Return the seqinfo.ini beside a file or in a folder, or one folder up."""
    folder = table.absolute() if table.is_dir() else table.absolute().parent
    return next((path for path in (folder / "seqinfo.ini", folder / ".." / "seqinfo.ini") if path.is_file()), None)


def find_fps(table: Path) -> float | None:
    """Return the frame rate that the file's seqinfo.ini states, if there is one."""
    return _stated(table, "frameRate", "--fps")


def find_size(table: Path) -> tuple[int, int] | None:
    """The same for the picture's width and height."""
    width, height = (_stated(table, key, "--size") for key in ("imWidth", "imHeight"))
    return (round(width), round(height)) if width and height else None


def find_name(table: Path) -> str:
    """The same for the sequence's name, or else nothing."""
    seqinfo = find_seqinfo(table)
    found = seqinfo and re.search(r"(?im)^\s*name\s*[=:][\s\"']*(\S+)", read_text(seqinfo))
    return found[1] if found else ""


def _stated(table: Path, key: str, option: str) -> float | None:
    seqinfo = find_seqinfo(table)
    if seqinfo is None:
        return None
    ini = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=(";", "#"))
    try:
        ini.read_string(read_text(seqinfo), seqinfo.name)
        stated = ini.get("Sequence", key, fallback="").strip("\"'")
        value = float(stated) if stated else None
        if value is not None and not 0 < value < math.inf:
            raise ValueError(f"it is {stated}")
    except (configparser.Error, ValueError) as error:
        cause = " ".join(str(error).split())
        raise ValueError(f"{seqinfo.resolve()}: cannot read {key} ({cause}); mend it or pass {option}") from None
    return value
