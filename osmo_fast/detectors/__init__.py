"""Finding objects in frames. Importing this imports OpenCV."""

from osmo_fast.detectors.hub import HubDetector
from osmo_fast.detectors.motion import MotionDetector

__all__ = ["HubDetector", "MotionDetector"]
