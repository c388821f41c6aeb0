"""Where a model runs."""

import os
from dataclasses import fields, is_dataclass, replace
from typing import Any

import torch

LARGE = 20_000_000  # weights; GPT-2 is above it, and every model of the default preset far below


def pick_device(large: bool = False) -> torch.device:
    """This process's GPU, or else the CPU. Apple's gets only a `large` model: a small one's kernels are too short."""
    if torch.cuda.is_available():
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    if large and torch.mps.is_available() and os.environ.get("CUDA_VISIBLE_DEVICES") != "":
        return torch.device("mps")
    return torch.device("cpu")


def place[Model: torch.nn.Module](model: Model) -> Model:
    return model.to(pick_device(large=sum(each.numel() for each in model.parameters()) >= LARGE))


def device_of(model: torch.nn.Module) -> torch.device:
    return next(model.parameters()).device


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return f"{device} ({torch.cuda.get_device_name(device)})"
    return "Apple's GPU" if device.type == "mps" else f"the CPU, with {torch.get_num_threads()} threads"


def seed_draws(device: torch.device, seed: int) -> None:
    """`torch.manual_seed` takes as long as a small model's step: it records a traceback for each absent device."""
    torch.default_generator.manual_seed(seed)
    if device.type != "cpu":
        torch.get_device_module(device).manual_seed(seed)


def has_bf16(device: torch.device) -> bool:
    """In hardware. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def autocast(device: torch.device, worthwhile: bool) -> torch.autocast:
    """Only a large generator asks for bf16. The recurrent models gain little, and their errors would add up."""
    return torch.autocast(device.type, torch.bfloat16, enabled=worthwhile and has_bf16(device))


def move(batch: Any, device: torch.device) -> Any:
    """The batch with its tensors on `device`, looking inside tuples, lists, dicts and dataclasses."""
    if isinstance(batch, torch.Tensor):
        return batch.to(device)
    if isinstance(batch, dict):
        return {key: move(value, device) for key, value in batch.items()}
    if isinstance(batch, tuple | list):
        return getattr(batch, "_make", type(batch))(move(value, device) for value in batch)
    if is_dataclass(batch) and not isinstance(batch, type):
        moved = {field.name: move(getattr(batch, field.name), device) for field in fields(batch)}
        # One that holds no tensor stays the same object, and so keeps what it has cached.
        return batch if all(value is getattr(batch, name) for name, value in moved.items()) else replace(batch, **moved)
    return batch
