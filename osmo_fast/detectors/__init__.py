"""Finding objects in frames."""

lazy from osmo_fast.detectors.hub import HubDetector
lazy from osmo_fast.detectors.motion import MotionDetector

__all__ = ["HubDetector", "MotionDetector"]
