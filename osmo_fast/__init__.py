from osmo_fast._core import assign
from osmo_fast.metrics import evaluate
