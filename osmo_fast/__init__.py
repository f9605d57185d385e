"""A multi-object tracker that keeps identities through occlusion, in microseconds a frame."""

lazy from osmo_fast._core import assign
lazy from osmo_fast.api import Moment, detect, follow, learn_scene, refine, render, track
lazy from osmo_fast.appearance import Network
lazy from osmo_fast.config import Config
lazy from osmo_fast.metrics import evaluate
lazy from osmo_fast.native.devices import assign_batch
lazy from osmo_fast.online.events import Events
lazy from osmo_fast.scene import Scene
lazy from osmo_fast.tracker import Refiner, Tracker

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
