"""Where a model runs."""

import os
from dataclasses import fields, is_dataclass, replace
from typing import Any

import torch


def pick_device() -> torch.device:
    """This process's GPU if there is one, otherwise the CPU."""
    if torch.cuda.is_available():
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    return torch.device("cpu")


def device_of(model: torch.nn.Module) -> torch.device:
    return next(model.parameters()).device


def autocast(device: torch.device) -> torch.autocast:
    """bf16 on a GPU that has it, and full precision anywhere else."""
    enabled = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)


def full_precision(device: torch.device) -> torch.autocast:
    """For small recurrent models: they gain little from 16 bits, and their errors add up over the steps."""
    return torch.autocast(device.type, enabled=False)


def move(batch: Any, device: torch.device) -> Any:
    """The batch with its tensors on `device`, looking inside tuples, lists, dicts and dataclasses."""
    if isinstance(batch, torch.Tensor):
        return batch.to(device)
    if isinstance(batch, dict):
        return {key: move(value, device) for key, value in batch.items()}
    if isinstance(batch, tuple | list):
        return getattr(batch, "_make", type(batch))(move(value, device) for value in batch)
    if is_dataclass(batch) and not isinstance(batch, type):
        return replace(batch, **{field.name: move(getattr(batch, field.name), device) for field in fields(batch)})
    return batch
