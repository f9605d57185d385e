"""The step: a module for each stage, and its state. `step.py` is the place to start."""
