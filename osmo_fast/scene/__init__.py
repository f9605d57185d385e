"""What is known of one camera's view, and its file."""

from osmo_fast.scene.model import Scene

__all__ = ["Scene"]
