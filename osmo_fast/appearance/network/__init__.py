"""OSMO's attention-based appearance model (section 5), in PyTorch."""

from importlib.util import find_spec

if missing := [name for name in ("torch", "safetensors", "huggingface_hub") if find_spec(name) is None]:
    raise ImportError(f"the network needs {', '.join(missing)}; install osmo_fast with its `network` extra")
