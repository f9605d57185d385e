"""A multi-object tracker that keeps identities through occlusion, in microseconds a frame."""

from osmo_fast._core import assign
from osmo_fast.appearance import Network
from osmo_fast.config import Config
from osmo_fast.devices import assign_batch
from osmo_fast.events import Events
from osmo_fast.following import Moment, follow
from osmo_fast.metrics import evaluate
from osmo_fast.refiner import Refiner
from osmo_fast.scene import Scene
from osmo_fast.sequences import detect, learn_scene, refine, render, track
from osmo_fast.tracker import Tracker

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
