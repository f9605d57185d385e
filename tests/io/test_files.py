"""Reading and writing MOTChallenge text."""

import os

import numpy as np
import pyarrow.csv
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
        f"```csv\n{CLEAN}```\n",
        HEADER + "-,-,px,px,px,px,-,m,m,m\n" + CLEAN,
        'note,frame,id,x,y,w,h,score\n"two\nlines",1,3,10.5,20,30,40,.9\n#2,2,3,11.5,20,30,40,.8\nTotal,3,,22,40,60,80,1\n',
        "The score and id of each box in each frame\n" + CLEAN,
        "Bild,ID,links,oben,Breite,Höhe,Wert,x,y,z\n" + CLEAN,
        ",0,1,2,3,4,5,6\n0,1,3,10.5,20,30,40,0.9\n1,2,3,11.5,20,30,40,0.8\n",
        'Camera,Conf,H,W,Top,Left,Track ID,Frame\n"Gate; north, 2",0.9,40,30,20,10.5,3,1\n,0.8,40,30,20,11.5,3,2\n',
        "frame_id;x2;y2;x1;y1;tracker_id;class;confidence\n1;40,5;60;10,5;20;3;car;0,9\n2;41,5;60;11,5;20;3;car;0,8\n",
        "# frame id cx cy w h score\n1 3 25.5 40 30 40 0.9\n2 3 26.5 40 30 40 0.8\n",
        "0,1,2,3,4,5,6,7,8,9\n" + CLEAN,
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_people_save_them(read, text, encoding):
    assert read(text, encoding)[:, :7].tolist() == ROWS


@pytest.mark.parametrize(
    "cells", ["1,200;1,040.5;0.9", "1.200;1.040,5;0,9", "1 200;1\xa0040,5;0,9", "1'200;1'040.5;.9"]
)
def test_thousands_where_the_decimals_show_their_mark(read, cells):
    assert read(f"frame;x;score;y;w;h\n{cells};1;2;3\n").tolist() == [[1200, -1, 1040.5, 1, 2, 3, 0.9]]


def test_a_header_says_which_column_is_the_class(read):
    assert read("frame,id,x,y,w,h,score,camera\n1,3,1,2,3,4,0.5,7\n").tolist() == [[1, 3, 1, 2, 3, 4, 0.5]]
    assert read("label,class_id,frame,x,y,w,h\ncar,2,1,1,2,3,4\n").tolist() == [[1, -1, 1, 2, 3, 4, 1, 2]]


@pytest.mark.parametrize(
    "ends, columns",
    [
        (["-4.1,7.3,"] * 2, 10),
        (["4,7,"] * 2, 10),
        (["1,1,", "1,1,0"], 10),
        (["1,1,0", "1,1,"], 10),
        (["2,0.5,"] * 2, 9),
    ],
)
def test_an_empty_tenth_column(read, ends, columns):
    assert read("".join(f"1,3,10,20,30,40,1,{end}\n" for end in ends)).shape == (2, columns)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("block_bytes", [7, 32, 100])
def test_blocks_may_end_anywhere(read, monkeypatch, end, encoding, block_bytes):
    monkeypatch.setattr("osmo_fast.io.text.BLOCK_BYTES", block_bytes)
    text = ("Café\n" + HEADER + (CLEAN + "\n") * 9).replace("\n", end)
    assert read(text, encoding)[:, :7].tolist() == ROWS * 9
    with pytest.raises(ValueError, match=r"line 30: the frame is 1\.5"):
        read(text + "1.5,3,1,2,3,4,1,-1,-1,-1", encoding)


def test_arrow_holds_nothing_of_pythons(read, monkeypatch):
    """Its threads would abort the process if they let go of it during the exit."""
    monkeypatch.delattr("pyarrow.py_buffer")
    given, read_csv = [], pyarrow.csv.read_csv
    monkeypatch.setattr("osmo_fast.io.cells.arrow_csv.read_csv", lambda *all: given.append(all[0]) or read_csv(*all))
    assert len(read(CLEAN)) == 2 and isinstance(given[0], pyarrow.Buffer) and given[0].is_mutable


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
        (CLEAN + '3,3,"1,5",2,3,4,1,-1,-1,-1\n', "line 3: the comma in '1,5'"),
        ("#N/A" + CLEAN[1:], "line 1: '#N/A' is not a number"),
        (HEADER + "No rows were found.", "line 2: text where rows"),
        ("1,2,3,4,5\n", "line 1: 5 columns"),
        ("1;3;1,200;20;30;40;1\n", "line 1: the comma in '1,200' may mark decimals or thousands"),
        ("bild,id,x1,y1,x2,y2,score\n1,3,10,20,30,40,1\n", "line 1: column 5 is 'x2'"),
        ("frame,id,track_id,x,y,w,h\n1,3,3,10,20,30,40\n", "line 1: both 'id' and 'track_id'"),
        ("frame,x,y,w,h,camera\n1,10,20,30,40,a\n\n2,ten,20,30,40,a\n", "line 4: 'ten' is not a number"),
        ("frame,x,y,w,h\n1,10,20,30\n", "line 2: 4 columns, where the header has 5"),
        ("These are the boxes of the north gate, from Monday, and the day after that.", "line 1: text where rows"),
        ("Sorry, no, not, today, come, back, later\n", "line 1: text where rows"),
        ('[{"image_id": 1, "bbox": [1, 2, 3, 4], "score": 0.9}]', "line 1: this is JSON"),
        ('{"frame": 1, "id": 2, "left": 3}\n' * 3, "line 1: this is JSON"),
        ("[\n[1, 3, 10, 20, 30, 40]\n]", "line 1: this is JSON"),
        pytest.param("1," * 5_000_000, "line 1: it is too long; the limit", id="long"),
        pytest.param(CLEAN + "1," * 500_000, "line 3: it is too long; the limit", id="later long"),
        pytest.param("1," * 6000, "line 1: 6,001 columns; the limit", id="wide"),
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
    (tmp_path / "seqinfo.ini").write_bytes(b'[Sequence]\rframeRate="12.5"\r')
    assert find_fps(tmp_path) == 12.5
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nframeRate=fast\n")
    with pytest.raises(ValueError, match=r"seqinfo\.ini.*--fps"):
        find_fps(tmp_path / "det" / "a.txt")
    (tmp_path / "det" / "b.txt").touch()
    with pytest.raises(ValueError, match=r"name one of .*a\.txt.*b\.txt"):
        find_detections(tmp_path)


def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "out.txt").touch(0o600)
    write_mot(tmp_path / "out.txt", ROWS)
    assert (tmp_path / "out.txt").stat().st_mode & 0o777 == 0o600
