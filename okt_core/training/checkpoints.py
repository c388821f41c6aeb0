"""Checkpoints that survive `kill -9`, and that only the same inputs, settings and code can resume."""

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file

from okt_core import layout
from okt_core.training import processes

Tensors = dict[str, torch.Tensor]
PACKAGE = Path(__file__).parents[1]


@contextmanager
def resumable(name: str, *inputs: object) -> Iterator[Path]:
    """Yield a folder for `train(checkpoints=...)`, and remove it when the block succeeds.

    `inputs` are all that the result depends on: paths, which count by content, and settings, which count by repr.
    Write the outputs inside the block, so that a kill while writing them loses no training.
    """
    home = layout.CHECKPOINTS / name
    folder = home / digest([*inputs, *sorted(PACKAGE.rglob("*.py")), torch.__version__])
    if processes.is_main():
        for stale in set(home.glob("*")) - {folder}:
            shutil.rmtree(stale)
    yield folder
    if processes.is_main() and home.exists():
        shutil.rmtree(home)


def digest(inputs: Iterable[object]) -> str:
    key = hashlib.sha256()
    for item in inputs:
        if not isinstance(item, Path):
            key.update(f"{item!r}\0".encode())
        elif item.is_dir():
            key.update(digest(part for child in sorted(item.iterdir()) for part in (child.name, child)).encode())
        else:
            with item.open("rb") as file:
                key.update(hashlib.file_digest(file, "sha256").digest())
    return key.hexdigest()[:32]


def sources(model: torch.nn.Module) -> list[Path]:
    """The files that define a model's layers, which may be in a user's own package."""
    modules = {sys.modules.get(type(layer).__module__) for layer in model.modules()}
    files = {Path(getattr(module, "__file__", None) or "") for module in modules}
    return sorted(file for file in files if file.is_file())


def save_checkpoint(path: Path, groups: dict[str, Tensors], progress: dict[str, Any]) -> None:
    """One file, with the JSON in its header, so that one rename replaces all of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".partial")
    flat = {f"{group}/{name}": tensor for group, tensors in groups.items() for name, tensor in tensors.items()}
    save_file(on_cpu(flat), draft, metadata={"progress": json.dumps(progress)})
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    draft.replace(path)


def load_checkpoint(path: Path) -> tuple[dict[str, Tensors], dict[str, Any]]:
    groups: dict[str, Tensors] = {}
    with safe_open(path, framework="pt") as file:
        for key in file.keys():  # noqa: SIM118 (not a dict)
            group, name = key.split("/", 1)
            groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
        return groups, json.loads(file.metadata()["progress"])


def on_cpu(tensors: Tensors) -> Tensors:
    """Copies that share no memory, as safetensors requires: cuDNN keeps an LSTM's weights in one block."""
    return {name: tensor.detach().to("cpu", copy=True).contiguous() for name, tensor in tensors.items()}
