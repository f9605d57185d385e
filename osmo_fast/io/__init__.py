"""Reading and writing files."""

from osmo_fast.io.mot import as_rows, read_mot, write_mot

__all__ = ["as_rows", "read_mot", "write_mot"]
