"""A pickled `Refiner` of format 2 names its class by this module."""

from osmo_fast.tracker import Refiner

__all__ = ["Refiner"]
