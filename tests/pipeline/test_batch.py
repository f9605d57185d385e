"""Many sequences: in processes, on a Dask cluster, and scored together."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks.reference_scores import trackeval_combined
from osmo_fast import evaluate, track
from osmo_fast.cli import main
from osmo_fast.io import read_mot, write_mot
from osmo_fast.pipeline import workers
from osmo_fast.pipeline.finished import Record
from tests import yard
from tests.scenes import ROOT
from tests.servers import free_port
from tests.street import FPS, street


@pytest.fixture(autouse=True)
def sequences(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate("ab"):
        for part, rows in zip(("det", "gt"), street(10 + 10 * seed, seed), strict=True):
            Path("in", name, part).mkdir(parents=True)
            write_mot(f"in/{name}/{part}/{part}.txt", rows)
        Path("in", name, "seqinfo.ini").write_text(f"[Sequence]\nframeRate={FPS}\n")


def run(capsys, *options):
    status = main(["batch", "in", "-o", "out", "--online", *options])
    return status, {line.split()[0]: line.split()[1:] for line in capsys.readouterr().out.splitlines()[1:]}


def statuses(table):
    return {name: cells[0] for name, cells in table.items() if name != "COMBINED"}


def test_a_bad_file_costs_nothing_else_and_a_rerun_does_only_what_is_left(capsys):
    yard.write_video("in/c.mp4", yard.frames(yard.walkers(2), yard.shape(None)))
    Path("in/d.mp4").write_text("no video")
    status, table = run(capsys, "--summary")
    assert status == 1 and statuses(table) == {"a": "done", "b": "done", "c": "done", "d": "failed"}
    assert "no frames" in " ".join(table["d"]) and Path("out/summaries/c.csv").exists() and len(read_mot("out/c.txt"))
    np.testing.assert_allclose(read_mot("out/a.txt")[:, :7], track("in/a", online=True)[:, :7], rtol=1e-6)
    with pytest.warns(UserWarning, match="for want of ground truth: c"):
        assert float(table["COMBINED"][0]) == pytest.approx(evaluate("out", "in")["HOTA"], abs=0.051)

    Path("in/d.mp4").unlink(), Path("out/c.txt").unlink(), os.utime("in/b/det/det.txt", (0, 0))
    status, again = run(capsys, "--summary")
    assert status == 0 and statuses(again) == {"a": "skipped", "b": "done", "c": "done"}
    assert again["COMBINED"] == table["COMBINED"]
    assert set(statuses(run(capsys, "--summary", "--max-lost-s", "1")[1]).values()) == {"done"}


def test_every_input_gets_a_name_of_its_own(capsys):
    Path("in/b/det/det.txt").rename("in/b/det/one.txt")
    for copy in "in/b/det/two.txt", "in/a.txt", "in/e.csv", "in/E.txt":
        Path(copy).write_bytes(Path("in/b/det/one.txt").read_bytes())
    status, table = run(capsys, "--fps", "25")
    assert status == 0 and sorted(statuses(table)) == ["E.txt", "a", "a.txt", "b.one", "b.two", "e.csv"]
    assert table["b.one"][2:] == table["b.two"][2:] != table["e.csv"][2:]


def test_an_input_that_grew_during_the_work_is_not_finished(tmp_path):
    def record():
        return Record(tmp_path, "a", "", [Path("in/a/det/det.txt")], [])

    started = record()
    Path("in/a/det/det.txt").write_text("more")
    started.finish("done")
    assert record().account() is None
    record().finish("done")
    assert record().account() == "done"


def fragile(job):
    """Kills its process always, the first time only, or never."""
    mark = Path(job[1])
    if job[0] == "always" or (job[0] == "once" and not mark.exists()):
        mark.touch(), os._exit(1)
    return job[0]


def test_a_lost_worker_costs_nothing_else(tmp_path, capfd):
    jobs = [(kind, tmp_path / kind) for kind in ("always", "once", "never", "never")]
    results = dict(workers.in_processes(fragile, jobs, 2))
    assert "worker was lost" in str(results.pop(0)) and results == {1: "once", 2: "never", 3: "never"}
    assert not capfd.readouterr().err


@pytest.fixture
def cluster(tmp_path):
    port, dask = free_port(), [sys.executable, "-m", "dask"]
    address, quiet = (
        f"tcp://127.0.0.1:{port}",
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    worker = [*dask, "worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path, *quiet]
    commands = [*dask, "scheduler", "--port", str(port), *quiet], worker, worker
    (tmp_path / "bare").mkdir(), (tmp_path / "bare" / "osmo_fast.py").write_text("raise ImportError")
    folders = tmp_path / "bare", ROOT, ROOT  # the scheduler lacks the package
    processes = [
        subprocess.Popen(c, cwd=cwd, stderr=subprocess.DEVNULL) for c, cwd in zip(commands, folders, strict=True)
    ]
    yield address
    for process in processes:
        process.kill(), process.wait()


def test_a_cluster_gives_the_same_and_outlives_a_worker(cluster, capsys, tmp_path, monkeypatch):
    status, table = run(capsys, "--scheduler", cluster)
    assert status == 0 and statuses(table) == {"a": "done", "b": "done"}
    np.testing.assert_allclose(read_mot("out/b.txt")[:, :7], track("in/b", online=True)[:, :7], rtol=1e-6)
    jobs = [(kind, tmp_path / kind) for kind in ("once", "never")]
    assert dict(workers.on_cluster(fragile, jobs, cluster)) == {0: "once", 1: "never"} and (tmp_path / "once").exists()
    monkeypatch.setattr(workers, "NO_WORKERS_S", 1)
    with pytest.raises(ConnectionError, match="no worker"):
        list(workers.on_cluster(fragile, [("always", tmp_path / "always")], cluster))


def test_folders_are_scored_each_and_together(capsys):
    Path("out").mkdir()
    write_mot("out/a.txt", track("in/a", online=True))
    with pytest.warns(UserWarning, match="for want of tracks: b"):
        assert evaluate("out", "in") == evaluate("out/a.txt", "in/a")
    write_mot("out/b.txt", track("in/b", online=True))
    assert main(["eval", "out", "--gt", "in", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed.pop("sequences") == {name: evaluate(f"out/{name}.txt", f"in/{name}") for name in "ab"}
    files = [(Path(f"out/{name}.txt"), Path(f"in/{name}/gt/gt.txt"), 500, False) for name in "ab"]
    assert printed == evaluate("out", "in") == pytest.approx(trackeval_combined(files))
    assert main(["eval", "out", "--gt", "in"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ["Sequence", "a", "b", "COMBINED"]
