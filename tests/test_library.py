"""libosmo as a host gets it: built, installed, and found by CMake or pkg-config."""

import ctypes
import os
import shutil
import subprocess
from ctypes import byref, c_char_p, c_double, c_int32, c_int64, c_size_t, c_void_p

import numpy as np
import pytest

from benchmarks.crowds import as_frames, as_table, crowd
from benchmarks.footage import DATA
from benchmarks.library import SOURCES, build, build_library, run
from osmo_fast import Config, Scene, Tracker, learn_scene
from osmo_fast.appearance.colour import WHITENING
from osmo_fast.io import read_mot, write_mot
from tests.appearance.test_appearance import embedder
from tests.scenes import needs_data, same
from tests.wardrobe import WALL, Play, changing_lanes, parade
from tests.yard import FPS

pytestmark = pytest.mark.skipif(not shutil.which("cmake"), reason="CMake is not installed")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build_library(os.environ.get("OSMO_BUILD") or tmp_path_factory.mktemp("build"))


@pytest.fixture(scope="module")
def prefix(built, tmp_path_factory):
    run("cmake", "--install", built, "--prefix", folder := tmp_path_factory.mktemp("installed"))
    return folder


@pytest.fixture(scope="module")
def example(prefix):
    return build(SOURCES / "examples", prefix / "example", f"-DCMAKE_PREFIX_PATH={prefix}") / "track_mot"


@pytest.mark.parametrize("name", ["test_library", "test_team"])
def test_under_the_sanitizers(built, name):
    assert "100% tests passed" in run("ctest", "--output-on-failure", "-R", name, cwd=built)


def test_the_cuda_kernels_agree_with_the_cpu(built):
    done = subprocess.run(f"{built}/tests/test_cuda", capture_output=True, text=True)
    if done.returncode == 77:
        pytest.skip(done.stdout.strip())
    assert done.returncode == 0, done.stderr


def test_a_host_needs_no_python(example):
    libraries = [line.split()[0] for line in run("ldd", example).splitlines()]
    assert "libosmo.so.0" in libraries and not any("python" in name.lower() for name in libraries)


@pytest.mark.skipif(not shutil.which("pkg-config"), reason="pkg-config is not installed")
def test_a_c_program_builds_with_pkg_config(prefix, tmp_path):
    source = "#include <osmo/osmo.h>\nint main(void) { return osmo_default_config().max_lost_s != %r; }\n"
    (tmp_path / "host.c").write_text(source % Config().max_lost_s)
    library = next(prefix.glob("lib*/libosmo.so")).parent
    flags = run("pkg-config", "--cflags", "--libs", library / "pkgconfig" / "osmo.pc").split()
    run("cc", "-std=c99", "-pedantic", "-Werror", tmp_path / "host.c", *flags, "-o", tmp_path / "host")
    assert run(tmp_path / "host", env={"LD_LIBRARY_PATH": str(library)}) == ""


def assert_example_equals_update(example, folder, table, fps, scene, instructions=""):
    write_mot(folder / "det.txt", table)
    table, tracker = read_mot(folder / "det.txt")[:, :7], Tracker(fps, scene)
    if scene:
        scene.save(folder / "scene")
    run(
        example,
        folder / "det.txt",
        fps,
        folder / "out.txt",
        *[folder / "scene"] * bool(scene),
        env={"OSMO_SIMD": instructions},
    )
    results = [tracker.update(rows) for rows in as_frames(table[np.argsort(table[:, 0], kind="stable")])]
    wanted = as_table([rows[:, [0, 1, 2, 3, 5]] for rows in results], table[:, 0].min())
    wanted[:, 1] = np.vstack(results)[:, 4]
    np.testing.assert_allclose(read_mot(folder / "out.txt")[:, :7], wanted, rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize("instructions", ["", "baseline"])
def test_the_example_on_a_crowd_with_gaps(example, tmp_path, instructions):
    table, (y, x) = as_table(crowd(200, 150)), np.indices((1501, 2003))
    scene = Scene(x % 700 > 560, y < 200)
    assert_example_equals_update(example, tmp_path, table[table[:, 0] % 50 < 40], 30, scene, instructions)


@needs_data
def test_the_example_on_real_footage(example, tmp_path):
    assert_example_equals_update(example, tmp_path, read_mot(DATA / "MOT17-04/det/sdp.txt"), 30, None)
    table = read_mot(DATA / "PETS09-S2L1/det/frcnn.txt")
    assert_example_equals_update(example, tmp_path, table, 7, learn_scene(table, 7, DATA / "PETS09-S2L1/video.mp4"))


def test_the_example_names_its_errors(example, tmp_path):
    (path := tmp_path / "det.txt").write_text("1,-1,0,0,9,9,1\n")
    for given, words in ((path, 0, tmp_path / "out"), "`fps` is 0"), ((path, 7, path), "overwrite"), ((), "usage"):
        done = subprocess.run([example, *map(str, given)], capture_output=True, text=True)
        assert done.returncode == 1 and words in done.stderr


def structure(**fields):
    return type("Structure", (ctypes.Structure,), {"_fields_": list(fields.items())})


Frame = structure(pixels=c_void_p, width=c_int32, height=c_int32, channels=c_int32, row_bytes=c_int64)
Input = structure(
    boxes=c_void_p,
    count=c_int64,
    columns=c_int32,
    timed=c_int32,
    time=c_double,
    frame=Frame,
    descriptors=c_void_p,
    width=c_int32,
)
Output = structure(tracks=c_void_p, count=c_int64, warning=c_char_p)
Options = structure(numbers=c_double * 6, flags=c_int32 * 4)


@pytest.mark.parametrize("embeds_from", [0, 20, 999])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_colour_embeddings_and_options_through_saves_equal_python(prefix, tmp_path, channels, embeds_from):
    library = ctypes.CDLL(str(next(prefix.glob("lib*/libosmo.so"))))
    play, embed = Play(np.vstack([changing_lanes(), parade(5) + np.eye(7)[1] * 7]), wall=True), embedder()
    whitening = (np.eye(224) + np.random.default_rng(0).normal(0, 0.02, (224, 224))).astype(np.float32)
    Scene(WALL.repeat(3, 0).repeat(3, 1), appearance={WHITENING: whitening}).save(tmp_path / "scene")
    config = Config(
        max_lost_s=2, max_hidden_s=9, start_score=0.4, keep_score=0.2, score_range=(0.1, 1.2), size_filter=False
    )
    python, options = Tracker(FPS, tmp_path / "scene", config=config), Options((2, 9, 0.4, 0.2, 0.1, 1.2), (1, 1, 0, 1))
    scene, tracker, saved, size, out = c_void_p(), c_void_p(), c_void_p(), c_size_t(), Output()
    assert not library.osmo_scene_load(bytes(tmp_path / "scene"), byref(scene), None)
    assert not library.osmo_tracker_create(c_double(FPS), byref(options), scene, byref(tracker), None)
    library.osmo_scene_free(scene)
    found, wanted = [], []
    for number in play.numbers:
        boxes, frame, time = (
            play.detections(number),
            play.frame(number).take(range(channels), 2, mode="wrap"),
            number / 9,
        )
        descriptors = embed(play.who(number)).astype(np.float32) if number > embeds_from and number % 7 else None
        picture = Frame(frame.ctypes.data, *frame.shape[1::-1], channels, 0)
        given = Input(
            boxes.ctypes.data,
            len(boxes),
            5,
            1,
            time,
            picture,
            None if descriptors is None else descriptors.ctypes.data,
            64,
        )
        assert not library.osmo_tracker_update(tracker, byref(given), byref(out), None)
        found.append(np.frombuffer(ctypes.string_at(out.tracks, 64 * out.count)).reshape(-1, 8))
        wanted.append(python.update(boxes, frame, time, descriptors))
        old = c_void_p(tracker.value)
        assert not library.osmo_tracker_save(old, byref(saved), byref(size), None)
        assert not library.osmo_tracker_restore(saved, size, byref(tracker), None)
        library.osmo_tracker_free(old)
    library.osmo_tracker_free(tracker)
    assert same(found, wanted)
