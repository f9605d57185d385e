"""The appearance network, its training and its files. The backbone is a random one, except in the hub's test."""

import copy
import zlib
from unittest.mock import Mock

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from osmo_fast import Network, Scene, Tracker, evaluate, learn_scene, track
from osmo_fast.appearance.colour import Colour
from osmo_fast.appearance.network import judge, weights
from osmo_fast.appearance.network.backbone import Backbone, crop
from osmo_fast.appearance.network.heads import CODE_WIDTH, LONGEST_TRACK, WIDTH, appearance_cost
from osmo_fast.appearance.training import checkpoints, samples, stages
from osmo_fast.cli import main
from osmo_fast.config import DEFAULTS
from osmo_fast.io import write_mot
from osmo_fast.pipeline.opening import open_table
from osmo_fast.scene.file import pack
from tests.appearance.test_appearance import LANES, one_id_each, write_frames
from tests.scenes import SAVED, flipped, same
from tests.wardrobe import Play, changing_lanes, parade, person
from tests.yard import FPS

PARADE = Play(parade(10)[::2])


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("network")
    save_file(weights.fresh()[0].state_dict(), folder / "backbone")
    write_frames(folder / "frames", PARADE)
    write_mot(folder / "det.txt", PARADE.table)
    write_mot(folder / "gt.txt", PARADE.truth)
    return folder


def train(files, source, out, *more):
    given = [files / source, "--fps", FPS, "--video", files / "frames", "--backbone", files / "backbone", "-o", out]
    return main(["train", *map(str, given), "--steps", "2", *more])


@pytest.fixture(scope="module")
def trained(files):
    assert train(files, "det.txt", files / "weights", "--steps", "40") == 0
    return Network(files / "weights")


@pytest.fixture
def embedded(monkeypatch):
    """The crops that go through the backbone."""
    crops, forward = [], Backbone.forward
    monkeypatch.setattr(Backbone, "forward", lambda self, given: crops.extend(given) or forward(self, given))
    return crops


def scrambled(module):
    """Weights that depend on their names alone."""
    state = module.state_dict()
    for name, value in state.items():
        if value.is_floating_point():
            drawn = np.random.RandomState(zlib.crc32(name.encode())).normal(0, value[0].numel() ** -0.5, value.shape)
            state[name] = torch.tensor(drawn if value.ndim > 1 else 0.1 * drawn + name.endswith(("weight", "var")))
    module.load_state_dict(state)
    return module


def plain_theta(heads, track, detection):
    w = {name: value.numpy() for name, value in heads.state_dict().items()}

    def sigmoid(x):
        return 1 / (1 + np.exp(-x))

    def two_layers(name, x):
        return sigmoid(
            w[f"{name}.2.weight"] @ np.maximum(w[f"{name}.0.weight"] @ x + w[f"{name}.0.bias"], 0) + w[f"{name}.2.bias"]
        )

    hidden = cell = np.zeros(WIDTH)
    for code in track:
        rho = two_layers("attention", abs(code - detection)[WIDTH:]) if heads.attends else 1
        mixed = rho * code[:WIDTH] + (1 - rho) * hidden
        gates = w["lstm.weight_ih"] @ mixed + w["lstm.weight_hh"] @ hidden + w["lstm.bias_ih"] + w["lstm.bias_hh"]
        entering, kept, new, leaving = gates.reshape(4, WIDTH)
        cell = sigmoid(kept) * cell + sigmoid(entering) * np.tanh(new)
        hidden = sigmoid(leaving) * np.tanh(cell)
    return two_layers("metric", abs(hidden / np.linalg.norm(hidden) - detection[:WIDTH]))[0]


@pytest.mark.parametrize("attends", [True, False])
def test_the_heads_follow_equations_3_and_4(attends):
    rng, heads, lengths = np.random.default_rng(0), scrambled(weights.fresh(0, attends)[1]), [1, 7, LONGEST_TRACK]
    tracks, boxes = (rng.normal(size=(3, *shape, CODE_WIDTH)).astype(np.float32) for shape in ((LONGEST_TRACK,), ()))
    with torch.no_grad():
        costs = appearance_cost(heads(torch.tensor(tracks), torch.tensor(lengths), torch.tensor(boxes)))
    wanted = [-np.log(plain_theta(heads, t[:n], b)) for t, n, b in zip(tracks, lengths, boxes, strict=True)]
    np.testing.assert_allclose(costs, wanted, rtol=1e-4)


def test_format_1_weights_keep_their_meaning():
    """Stored weights are numbers under names. What the network makes of them must not change within a format."""
    backbone, heads = map(scrambled, weights.fresh())
    crops = [crop(LANES.frame(9), box) for box in LANES.detections(9)[:, :4]]
    with torch.no_grad():
        codes = heads.encode(*backbone.features(crops))
        logit = heads(codes[None], torch.tensor([2]), codes[:1])
    assert weights.HEADS_FORMAT == 1 and len(weights.named(backbone, heads)) == 135
    np.testing.assert_allclose(
        [codes[0, 0], codes[1, 0], codes[1, -1], logit[0]], [0.1142, 0.0911, 0.6091, -0.0162], atol=2e-4
    )


def test_the_hub_has_the_backbone():
    try:
        backbone, _, is_trained = weights.load(Network(), {}, "cpu")
    except OSError as error:
        pytest.skip(str(error))
    pooled = backbone.features([crop(LANES.frame(n), box) for n in (5, 15) for box in LANES.detections(n)[:, :4]])[0]
    assert not is_trained and (pooled[:2] @ pooled[2:].T).argmax(1).tolist() == [0, 1]


def test_it_never_runs_on_untrained_heads(files):
    network = Network(backbone=files / "backbone")
    with pytest.raises(ValueError, match=r"no trained heads.*osmo learn.*osmo train"):
        Tracker(FPS, appearance=network)
    with pytest.raises(ValueError, match="no trained heads"):
        track(PARADE.table, FPS, files / "frames", online=True, appearance=network)
    for function in track, learn_scene:
        with pytest.raises(ValueError, match="needs pixels"):
            function(PARADE.table, FPS, appearance=network)


@pytest.fixture
def briefly(monkeypatch):
    monkeypatch.setattr(stages.Training, "total", 5)


def test_offline_it_fits_its_own_heads(files, briefly):
    rows = track(PARADE.table, FPS, files / "frames", appearance=Network(backbone=files / "backbone"))
    assert evaluate(rows, PARADE.truth)["IDSW"] == 0


def test_a_scene_keeps_the_heads_for_their_backbone(files, tmp_path, briefly):
    network = Network(backbone=files / "backbone")
    learned = learn_scene(PARADE.table, FPS, files / "frames", appearance=network)
    scene = Scene.from_bytes(Scene(LANES.scene.obstacles, appearance=learned.appearance).to_bytes())
    assert "held-out" in learned.note and one_id_each(LANES, LANES.run(Tracker(FPS, scene, network)))
    save_file(weights.fresh(1)[0].state_dict(), tmp_path / "other")
    with pytest.raises(ValueError, match="another backbone"):
        Tracker(FPS, scene, Network(backbone=tmp_path / "other"))
    with pytest.raises(ValueError, match="network format 2"):
        Tracker(FPS, Scene(scene.obstacles, appearance={**scene.appearance, "network/format": np.array([2])}), network)


def test_the_network_decides_a_link_that_colour_cannot(trained, monkeypatch):
    extract = Colour.extract
    monkeypatch.setattr(Colour, "extract", lambda *given: tuple(map(np.ones_like, extract(*given))))
    play = Play(changing_lanes(xs=np.arange(80, 240, 2)), wall=True)  # too long unseen to be matched without LINK
    assert one_id_each(play, play.run(Tracker(FPS, play.scene, trained)))
    monkeypatch.setattr(judge, "WEIGHT", 0)
    assert not one_id_each(play, play.run(Tracker(FPS, play.scene, trained)))


def test_only_doubt_embeds_and_each_crop_once_and_galleries_are_bounded(trained, embedded, monkeypatch):
    alone, tracker = Play(person(0, 1, 100, [100] * 300)), Tracker(FPS, appearance=trained)
    alone.run(tracker)
    assert not embedded and [len(gallery.crops) for gallery in tracker._judge.galleries.values()] == [judge.WAITING]
    alone.run(tracker, range(301, 400))
    assert not tracker._judge.galleries
    extract = Colour.extract
    monkeypatch.setattr(Colour, "extract", lambda *given: tuple(map(np.ones_like, extract(*given))))
    play = Play(changing_lanes(xs=np.arange(80, 240, 2)), wall=True)
    play.run(Tracker(FPS, play.scene, trained))
    assert 0 < len(embedded) == len({picture.tobytes() for picture in embedded}) < len(play.table) / 4


@pytest.mark.parametrize("number", [1, 38, 47, 48])
def test_a_copy_goes_on_as_an_unbroken_run(trained, number):
    tracker = Tracker(FPS, LANES.scene, trained)
    LANES.run(tracker, range(1, number + 1))
    duplicate = copy.deepcopy(tracker)
    assert same(*(LANES.run(each, range(number + 1, 76)) for each in (duplicate, tracker)))
    assert pack(duplicate._judge.save()) == pack(tracker._judge.save())


def test_an_error_in_the_network_leaves_a_tracker_that_works(trained, monkeypatch):
    tracker = Tracker(FPS, LANES.scene, trained)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(judge.Judge, "costs", lambda *_: 1 / 0)
        LANES.run(tracker)
    assert sorted(LANES.run(tracker, range(49, 76))[-1][:, 4]) == [1, 2]


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("near", [True, False])
def test_drawn_pairs_are_what_they_claim(files, labelled, near):
    recording = open_table(PARADE.truth, FPS, files / "frames", None, None, DEFAULTS)
    found = (
        samples.from_truth(recording)
        if labelled
        else samples.from_tracks(recording, track(PARADE.truth, FPS, online=True))
    )
    allowed = np.arange(found.identities) % 4 > 0
    pairs, identity = found.draw(np.random.default_rng(0), 2000, allowed, near), found.identity
    assert allowed[identity[pairs.own]].all() and (allowed[identity[pairs.other]].all() or not labelled)
    assert (identity[pairs.tracks] == identity[pairs.own, None]).all() and (pairs.tracks != pairs.own[:, None]).all()
    assert (identity[pairs.other] != identity[pairs.own]).all() and 1 <= pairs.lengths.min() < pairs.lengths.max() <= 20
    assert (found.neighbours[pairs.own] == pairs.other[:, None]).any(axis=1).all() == (near or not labelled)


def test_with_labels_all_is_trained_and_a_stopped_run_ends_as_an_unbroken_one(files, tmp_path, monkeypatch, capsys):
    assert train(files, "gt.txt", tmp_path / "whole", "--labels") == 0
    assert "10 identities. Accuracy on the 2 held out" in capsys.readouterr().err
    write = checkpoints._write

    def write_and_stop(run, *more):
        write(run, *more)
        if run.done == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoints, "EVERY_S", 0)
    monkeypatch.setattr(checkpoints, "_write", write_and_stop)
    assert train(files, "gt.txt", tmp_path / "parts", "--labels") == 130 and not (tmp_path / "parts").exists()
    assert train(files, "gt.txt", tmp_path / "parts", "--labels", "--seed", "1") == 1
    assert "other input or options" in capsys.readouterr().err
    assert train(files, "gt.txt", tmp_path / "parts", "--labels") == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["parts", "whole"]
    whole, parts = (weights.read_tensors(tmp_path / name)[0] for name in ("whole", "parts"))
    first = weights.named(*weights.fresh())
    assert all(torch.equal(whole[name], parts[name]) for name in whole)
    assert not any(torch.equal(whole[name], first[name]) for name in whole if name.endswith("weight"))


def test_a_folder_for_each_identity(files, tmp_path, capsys):
    for row in PARADE.truth[::5]:
        (folder := tmp_path / "people" / f"näme {row[1]:.0f}").mkdir(parents=True, exist_ok=True)
        left, top, width, height = row[2:6].astype(int)
        cv2.imwrite(
            str(folder / f"{row[0]:.0f}.png"), PARADE.frame(int(row[0]))[top : top + height, left : left + width]
        )
    (tmp_path / "people" / "notes.txt").write_text("not an identity")
    given = ["train", str(tmp_path / "people"), "--labels", "--backbone", str(files / "backbone"), "--steps", "1", "-o"]
    assert main([*given, str(tmp_path / "out")]) == 0 and "50 crops of 10 identities" in capsys.readouterr().err
    assert main([*given, str(next(folder.iterdir()))]) == 1 and "would overwrite" in capsys.readouterr().err


def test_too_little_to_train_on_is_named(files, tmp_path, capsys):
    write_mot(tmp_path / "few.txt", PARADE.table[:30])
    assert train(files, tmp_path / "few.txt", tmp_path / "out") == 1 and "needs 6 tracks" in capsys.readouterr().err
    assert train(files, "det.txt", tmp_path / "out", "--labels") == 1 and "there are 0" in capsys.readouterr().err


def test_wrong_files_are_named(files, trained, tmp_path, monkeypatch):
    (tmp_path / "cut").write_bytes((files / "weights").read_bytes()[:100_000])
    for network, message in [
        (Network(files / "gt.txt"), "not a safetensors file"),
        (Network(tmp_path / "cut"), "cut short"),
        (Network(files / "backbone"), "does not hold the weights"),
        (Network(backbone=files / "weights"), "no finite `conv1.weight`"),
    ]:
        with pytest.raises(ValueError, match=message):
            weights.load(network, {}, "cpu")
    with pytest.raises(FileNotFoundError):
        Tracker(FPS, appearance=Network(tmp_path / "absent"))
    with pytest.raises(ValueError, match="GPU"):
        Tracker(FPS, appearance=trained, device="cuda:99")
    monkeypatch.setattr(weights, "FORMAT", 0)
    with pytest.raises(ValueError, match=r"format 2.*upgrade"):
        Tracker(FPS, appearance=trained)


@pytest.mark.parametrize("kind", ["weights", "checkpoint"])
@pytest.mark.parametrize("version", [1, 2])
def test_each_format_opens(kind, version):
    """Never rewrite these files. Two small tensors stand for the network's 45 MB."""
    tensors, notes = weights.read_own(SAVED / f"{kind}-{version}.safetensors", kind)
    assert tensors["heads.example"].tolist() == [[0, 1, 2], [3, 4, 5]] and tensors["count"] == 7
    assert notes.get("done") == ("3" if kind == "checkpoint" else None)


def test_no_flipped_bit_goes_unnoticed(tmp_path):
    data, path = (SAVED / "checkpoint-2.safetensors").read_bytes(), tmp_path / "\udce9"
    for bit in range(8 * len(data)):
        path.write_bytes(flipped(data, bit))
        with pytest.raises(ValueError, match=r"damaged|not hold|upgrade"):
            weights.read_own(path, "checkpoint")


@pytest.mark.parametrize("version", [{}, {"version": "two"}])
def test_a_missing_format_is_named(tmp_path, version):
    (tmp_path / "w").write_bytes(weights.safetensors.torch.save({}, {"osmo_fast": "weights"} | version))
    with pytest.raises(ValueError, match="states no format"):
        weights.read_own(tmp_path / "w", "weights")


def test_a_download_that_is_cut_off_is_a_plain_error(monkeypatch):
    monkeypatch.setattr(weights, "hf_hub_download", Mock(side_effect=RuntimeError("peer closed\nthe connection")))
    with pytest.raises(OSError, match=r"cannot fetch .*\(peer closed\).*--backbone"):
        weights.load(Network(), {}, "cpu")


def test_the_callers_random_numbers_are_left_alone(trained):
    before = torch.get_rng_state()
    Tracker(FPS, appearance=trained)
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_cuda_gives_the_same_tracks_and_trains(files, trained, tmp_path):
    assert same(*(LANES.run(Tracker(FPS, LANES.scene, trained, device=device)) for device in ("cpu", "cuda")))
    assert train(files, "gt.txt", tmp_path / "out", "--labels", "--device", "cuda") == 0
