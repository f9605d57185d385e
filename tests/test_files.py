"""Reading and writing MOTChallenge text."""

import os

import numpy as np
import pytest

from osmo_fast.io import read_mot, write_mot
from osmo_fast.io.output import check_outputs, replacing
from osmo_fast.io.sequence import find_detections, find_fps

CLEAN = "1,3,10.5,20,30,40,0.9,-1,-1,-1\n2,3,11.5,20,30,40,0.8,-1,-1,-1\n"
ROWS = [[1, 3, 10.5, 20, 30, 40, 0.9], [2, 3, 11.5, 20, 30, 40, 0.8]]
HEADER = "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "rows.txt").write_bytes(text.encode(encoding))
        return read_mot(tmp_path / "rows.txt")

    return read


@pytest.mark.parametrize(
    "text",
    [
        *(CLEAN.replace(",", mark) for mark in (",", ", ", ";", "\t", " ", "   ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",\n", "\n,,,\n")),
        *(CLEAN.replace(",-1,-1,-1", tail) for tail in ("", ",1,0.5")),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",3,", ",3.0,"),
        CLEAN.replace("10.5", '"10.5"'),
        CLEAN.rstrip(),
        HEADER + CLEAN,
        "Camera 4, 12 March\n\n" + HEADER + CLEAN,
        "# detections\n" + CLEAN,
        "0,1,2,3,4,5,6,7,8,9\n" + CLEAN,
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_people_save_them(read, text, encoding):
    assert read(text, encoding)[:, :7].tolist() == ROWS


def test_a_missing_score_is_one(read):
    assert read("1,3,10,20,30,40\n").tolist() == [[1, 3, 10, 20, 30, 40, 1]]


@pytest.mark.parametrize("text", ["", "\n\n", HEADER])
def test_an_empty_file_has_no_rows(read, text):
    assert read(text).shape == (0, 7)


@pytest.mark.parametrize(
    "text, fault",
    [
        (CLEAN + "\n1.7,3,1,2,3,4,1,-1,-1,-1\n", "line 4: the frame is 1.7"),
        (HEADER + CLEAN + "3,3,1,2\n", "line 4: 4 columns"),
        (CLEAN + "3,3,1,two,3,4,1,-1,-1,-1\n" + CLEAN, "line 3: 'two' is not a number"),
        ("1,3,ten,20,30,40,0.9\n", "line 1: 'ten' is not a number"),
        (CLEAN + "3,3,1,,3,4,1,-1,-1,-1\n", "line 3: '' is not a number"),
        (CLEAN + "3,3,1,1_0,3,4,1,-1,-1,-1\n", "line 3: '1_0' is not a number"),
        (CLEAN + '3,3,"1,5",2,3,4,1,-1,-1\n', "line 3: .*quot"),
        ("1,2,3,4,5\n", "line 1: 5 columns"),
        ("1;3;1,200;20;30;40;1\n", "line 1: the comma in '1,200' may mark decimals or thousands"),
        ("frame,id,x1,y1,x2,y2,score\n1,3,10,20,30,40,1\n", "line 1: column 5 is 'x2'"),
        ("\0\1\2 ftypisom\n", "line 1"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(read, text, fault):
    with pytest.raises(ValueError, match=f"rows.txt, {fault}"):
        read(text)


def test_written_rows_read_back(tmp_path):
    rng = np.random.default_rng(0)
    rows = np.column_stack([10**9 + np.arange(50), rng.integers(1, 10**9, 50), 10 ** rng.uniform(-6, 6, (50, 7))])
    write_mot(tmp_path / "out.txt", rows)
    back = read_mot(tmp_path / "out.txt")
    assert (back[:, :2] == rows[:, :2]).all() and (back[:, 7:] == -1).all()
    np.testing.assert_allclose(back[:, :7], rows[:, :7], rtol=1e-5)


def test_one_id_twice_in_a_frame_is_never_written(tmp_path):
    with pytest.raises(ValueError, match="frame 1 holds id 3 twice"):
        write_mot(tmp_path / "out.txt", [ROWS[0], ROWS[1], ROWS[0]])
    assert not list(tmp_path.iterdir())


def test_a_run_stopped_half_way_leaves_the_older_file(tmp_path):
    out = tmp_path / "out.txt"
    out.write_text("older")
    with pytest.raises(KeyboardInterrupt), replacing(out) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [out] and out.read_text() == "older"


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_known_under_another_name(tmp_path, link):
    (tmp_path / "in.txt").touch()
    link(tmp_path / "in.txt", tmp_path / "out.txt")
    with pytest.raises(ValueError, match="would overwrite the input"):
        check_outputs([tmp_path / "out.txt"], [tmp_path / "in.txt"])


def test_a_sequence_folder_gives_its_detections_and_frame_rate(tmp_path):
    (tmp_path / "det").mkdir()
    (tmp_path / "det" / "a.txt").touch()
    assert find_fps(find_detections(tmp_path)) is None
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\r\nname=100% real\r\nframeRate=29.97\r\n", "utf-8-sig")
    assert find_fps(find_detections(tmp_path)) == 29.97
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nframeRate=fast\n")
    with pytest.raises(ValueError, match=r"seqinfo\.ini.*--fps"):
        find_fps(tmp_path / "det" / "a.txt")
    (tmp_path / "det" / "b.txt").touch()
    with pytest.raises(ValueError, match=r"name one of .*a\.txt.*b\.txt"):
        find_detections(tmp_path)
