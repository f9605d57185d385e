"""The `device` option, and the solver for a batch of problems."""

import math
import re
from importlib.util import find_spec

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy import torch

from osmo_fast import _core

CPU = -1


def check_device(device: str) -> None:
    if not isinstance(device, str) or not re.fullmatch(r"auto|cpu|cuda(:\d{1,4})?", device):
        raise ValueError(f"`device` is {device!r}; pass 'auto', 'cpu', 'cuda' or 'cuda:N'")


def gpu_of(device: str, needed: bool = True) -> int:
    """The number of the GPU that the CUDA kernels are to use, or CPU. They are used only when asked for by name."""
    check_device(device)
    if not device.startswith("cuda"):
        return CPU
    number = int(device.partition(":")[2] or 0)
    problem = _core.cuda_problem(number)
    if problem and needed:
        raise ValueError(f"`device` is {device!r}, but {problem}; pass 'cpu'")
    return CPU if problem else number


def check_gpu(device: str) -> None:
    """A named GPU must serve the kernels or PyTorch. Whichever cannot use it runs on the CPU, or says so."""
    unserved = gpu_of(device, needed=False) == CPU and device.startswith("cuda")
    if unserved and not (find_spec("torch") and int(device.partition(":")[2] or 0) < torch.cuda.device_count()):
        gpu_of(device)


def torch_device(device: str) -> torch.device:

    check_device(device)
    picked = torch.device(("cuda" if torch.cuda.is_available() else "cpu") if device == "auto" else device)
    if picked.type == "cuda" and (picked.index or 0) >= torch.cuda.device_count():
        raise ValueError(f"`device` is {device!r}, but PyTorch finds {torch.cuda.device_count()} GPUs; pass 'cpu'")
    return picked


def assign_batch(costs: ArrayLike, max_cost: float = math.inf, device: str = "auto") -> NDArray[np.int32]:
    """`assign` for (B, R, C) costs. Returns (B, R): each row's column, or -1.

    >>> assign_batch([[[4, 1], [2, 9], [7, 7]]], max_cost=5).tolist()
    [[1, 0, -1]]
    """
    return _core.assign_batch(costs, max_cost, gpu_of(device))
