"""The manual's commands run, and its links lead somewhere. Its Python examples are doctests."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from osmo_fast import Scene
from osmo_fast.cli import COMMANDS, main
from tests.scenes import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# These need a camera, a download or minutes, so only their options are checked. Other tests run their like.
ONLY_PARSED = re.compile(r"rtsp:|track 0 |facebook/|network|safetensors|^osmo demo")


def blocks(language):
    return [block for page in PAGES for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)]


@pytest.mark.parametrize("block", [block for block in blocks("sh") if re.search("^osmo ", block, re.MULTILINE)])
def test_commands(example_files, monkeypatch, block):
    Path("recordings/yard/gt").mkdir(parents=True)
    copies = {"bytetrack.txt": "gt.txt", "other.txt": "det.txt", "recordings/yard/gt/gt.txt": "gt.txt"}
    for copy, original in (copies | {"recordings/yard/video.mp4": "camera.mp4"}).items():
        shutil.copy(original, copy)
    Scene(np.zeros((200, 320))).save("camera.scene")
    for line in re.findall("^osmo .*", block, re.MULTILINE):
        words = shlex.split(line, comments=True)[1:]
        with monkeypatch.context() as patch:
            if ONLY_PARSED.search(line):
                patch.setattr(COMMANDS[words[0]], "run", lambda options: None)
            assert main(words) == 0, line


def test_settings(tmp_path, monkeypatch):
    ran = []
    monkeypatch.setattr(COMMANDS["track"], "run", ran.append)
    (tmp_path / "osmo.toml").write_text(*blocks("toml"))
    assert main(["track", "camera.mp4", "-o", "out", "--settings", str(tmp_path / "osmo.toml")]) == 0
    assert (ran[0].classes, ran[0].scene, ran[0].online) == (["person", "car"], tmp_path / "camera.scene", True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for name, anchor in re.findall(r"\]\(([^#)]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        headings = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
