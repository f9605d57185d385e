"""What is known of one camera's view: learning it, storing it and drawing it. Only learning imports OpenCV."""

from osmo_fast.scene.model import Scene

__all__ = ["Scene"]
