"""The one frame loop: a source, a detector, a tracker, sinks. `loop.py` is the place to start."""
