"""Telling objects apart by how they look. Only the `network` package imports torch."""

from osmo_fast.appearance.choice import Network

__all__ = ["Network"]
