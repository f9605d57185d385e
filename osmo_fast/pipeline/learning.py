"""The jobs that learn: a camera's scene, and the network's weights."""

from dataclasses import replace
from pathlib import Path

from osmo_fast.appearance.choice import Network
from osmo_fast.appearance.palette import Palette
from osmo_fast.io.output import check_outputs
from osmo_fast.io.sequence import as_path, find_video
from osmo_fast.pipeline.jobs import Job, own_samples, with_heads
from osmo_fast.scene.learning.learn import Lesson, Mask, learn
lazy from osmo_fast.appearance.network import weights
lazy from osmo_fast.appearance.training import checkpoints, samples
lazy from osmo_fast.appearance.training.stages import Training


def learn_scene(job: Job, obstacles: Mask | None, ignore: Mask | None) -> Lesson:
    network = job.appearance if isinstance(job.appearance, Network) else None
    if network and network.weights is not None:
        raise ValueError("trained `weights` need no fitting; pass them to the tracker, beside a scene with colour")
    recording = job.recording()
    if network:
        recording.require_video()
    palette = Palette(recording.fps) if recording.video and job.appearance != "none" else None
    lesson = learn(recording, obstacles, ignore, job.device, fitter=palette)
    if network:
        scene, accuracy = with_heads(recording, lesson.scene, network, job.device)
        lesson.scene = replace(scene, note=f"{scene.note} The network tells {accuracy:.0f}% of held-out pairs right.")
    return lesson


def train(job: Job, network: Network, output: Path, labels: bool, steps: int, seed: int) -> str:
    """With `labels`, the source is ground truth, or has a folder for each identity. Returns the account of it."""
    source, checkpoint = as_path(job.source), output.with_name(f"{output.name}.checkpoint")
    if labels and (truth := source / "gt" / "gt.txt").is_file():
        job, source = replace(job, source=truth, video=job.video or find_video(source)), truth
    in_folders, files = labels and source.is_dir(), [Path(path) for path in vars(network).values() if path]
    check_outputs([output, checkpoint], [*(source.iterdir() if in_folders else job.inputs()), *files])
    backbone, heads, trained = weights.load(network, {}, job.device, seed)
    if in_folders:
        found = samples.from_folders(source)
    else:
        found = samples.from_truth(job.recording()) if labels else own_samples(job.recording(), None)
    training = Training(backbone, heads, found, seed, steps)
    checkpoints.run_resumably(training, checkpoint, trained)
    weights.write_own(output, "weights", weights.named(backbone, heads))
    checkpoint.unlink(missing_ok=True)
    return (
        f"{len(found.identity):,} crops of {found.identities:,} {'identities' if found.labelled else 'tracklets'}. "
        f"Accuracy on the {training.unseen.sum():,} held out: {training.accuracy():.1f}%"
    )
