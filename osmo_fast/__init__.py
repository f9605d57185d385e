"""A multi-object tracker that keeps identities through occlusion, in microseconds a frame."""

lazy from osmo_fast._core import assign
lazy from osmo_fast.appearance import Network
lazy from osmo_fast.config import Config
lazy from osmo_fast.devices import assign_batch
lazy from osmo_fast.events import Events
lazy from osmo_fast.following import Moment, follow
lazy from osmo_fast.metrics import evaluate
lazy from osmo_fast.refiner import Refiner
lazy from osmo_fast.scene import Scene
lazy from osmo_fast.sequences import detect, learn_scene, refine, render, track
lazy from osmo_fast.tracker import Tracker

__version__ = "0.1.0"
__all__ = [
    "Config",
    "Events",
    "Moment",
    "Network",
    "Refiner",
    "Scene",
    "Tracker",
    "assign",
    "assign_batch",
    "detect",
    "evaluate",
    "follow",
    "learn_scene",
    "refine",
    "render",
    "track",
]
