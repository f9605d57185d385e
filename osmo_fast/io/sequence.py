"""MOTChallenge sequence folders and their seqinfo.ini."""

import configparser
import math
from pathlib import Path

from osmo_fast.io.text import read_text


def find_detections(source: Path) -> Path:
    """Return `source` if it is a file, else the detections in that sequence folder."""
    if not source.is_dir():
        return source
    usual = source / "det" / "det.txt"
    found = [usual] if usual.is_file() else sorted(source.glob("det/*.txt"))
    if len(found) != 1:
        choices = f"; name one of {', '.join(map(str, found))}" if found else ""
        raise ValueError(f"{source} has no det/det.txt{choices}")
    return found[0]


def find_video(source: Path) -> Path | None:
    """Return a sequence folder's pictures, if it has any. A file has none."""
    return next((path for path in (source / "img1", source / "video.mp4") if path.exists()), None)


def find_seqinfo(table: Path) -> Path | None:
    """Return the seqinfo.ini beside a file, or one folder up."""
    folder = table.absolute().parent
    return next((path for path in (folder / "seqinfo.ini", folder / ".." / "seqinfo.ini") if path.is_file()), None)


def find_fps(table: Path) -> float | None:
    """Return the frame rate that the file's seqinfo.ini states, if there is one."""
    return _stated(table, "frameRate", "--fps")


def find_size(table: Path) -> tuple[int, int] | None:
    """The same for the picture's width and height."""
    width, height = (_stated(table, key, "--size") for key in ("imWidth", "imHeight"))
    return (round(width), round(height)) if width and height else None


def _stated(table: Path, key: str, option: str) -> float | None:
    seqinfo = find_seqinfo(table)
    if seqinfo is None:
        return None
    ini = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=(";", "#"))
    try:
        ini.read_string(read_text(seqinfo), seqinfo.name)
        stated = ini.get("Sequence", key, fallback=None)
        value = float(stated) if stated else None
        if value is not None and not 0 < value < math.inf:
            raise ValueError(f"it is {stated}")
    except (configparser.Error, ValueError) as error:
        cause = " ".join(str(error).split())
        raise ValueError(f"{seqinfo.resolve()}: cannot read {key} ({cause}); mend it or pass {option}") from None
    return value
