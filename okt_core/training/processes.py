"""Several processes under torchrun. With one process, all of this does nothing."""

__lazy_modules__ = ["torch", "torch.distributed"]  # a progress bar asks only for the rank

import atexit
import os
from collections.abc import Sequence

import torch
import torch.distributed as dist


def rank() -> int:
    return int(os.environ.get("RANK", 0)) if count() > 1 else 0


def count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def is_main() -> bool:
    """Whether this is the one process that writes outputs."""
    return rank() == 0


def join(device: torch.device, weights: Sequence[torch.Tensor]) -> None:
    """Meet the other processes, and start from the main one's weights."""
    if count() == 1:
        return
    if not dist.is_initialized():
        if device.type == "cuda":
            torch.cuda.set_device(device)
        dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
        atexit.register(dist.destroy_process_group)
    for weight in weights:
        dist.broadcast(weight.detach(), src=0)


def wait() -> None:
    if count() > 1:
        dist.barrier()


def total(values: torch.Tensor) -> torch.Tensor:
    """The sum over all processes, in place."""
    if count() > 1:
        dist.all_reduce(values)
    return values


def sum_gradients(parameters: Sequence[torch.nn.Parameter]) -> None:
    """Unlike DistributedDataParallel, this allows a process with no batch, and leaves an unused weight alone."""
    if count() == 1:
        return
    used = total(torch.tensor([int(each.grad is not None) for each in parameters], device=parameters[0].device))
    for parameter, users in zip(parameters, used.tolist(), strict=True):
        if users:
            parameter.grad = total(torch.zeros_like(parameter) if parameter.grad is None else parameter.grad)
