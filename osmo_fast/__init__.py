"""A multi-object tracker for fixed cameras that keeps identities through occlusion, in microseconds a frame."""

from osmo_fast._core import assign
from osmo_fast.config import Config
from osmo_fast.metrics import evaluate
from osmo_fast.sequences import track
from osmo_fast.tracker import Tracker

__all__ = ["Config", "Tracker", "assign", "evaluate", "track"]
