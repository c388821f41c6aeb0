"""Training a knowledge model on correctness alone."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from okt_core.tracers.course import Course
from okt_core.tracers.histories import Histories
from okt_core.tracers.knowledge import KnowledgeModel
from okt_core.tracers.settings import TracerSettings
from okt_core.training.batches import Batches, by_length
from okt_core.training.history import History
from okt_core.training.loop import train


def pretrain_tracer(
    course: Course,
    training: Histories,
    validation: Histories,
    scored: np.ndarray,
    settings: TracerSettings,
    seed: int,
    checkpoints: Path | None = None,
) -> tuple[KnowledgeModel, History]:
    """`scored` are the rows of `validation` that count. Its other rows only lead up to them."""
    torch.manual_seed(seed)
    model = KnowledgeModel(settings, course, training.prompt_size, training.response_size)
    size = settings.training.batch_size
    history = train(
        model,
        lambda rng: whole_histories(training, np.arange(len(training)), size, rng),
        whole_histories(validation, scored, size),
        settings.training if settings.pretrain else replace(settings.training, epochs=0),
        seed=seed,
        name="tracer",
        checkpoints=checkpoints,
    )
    return model, history


def whole_histories(
    histories: Histories, rows: np.ndarray, size: int, rng: np.random.Generator | None = None
) -> Batches:
    groups, lengths = histories.by_history(rows)
    return Batches(
        by_length(lengths, size, rng), lambda chosen: histories.batch(np.concatenate([groups[each] for each in chosen]))
    )
