from osmo_fast._core import assign
