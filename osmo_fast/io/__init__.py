"""Reading and writing files."""

lazy from osmo_fast.io.mot import as_rows, read_mot, write_mot, write_tracks

__all__ = ["as_rows", "read_mot", "write_mot", "write_tracks"]
