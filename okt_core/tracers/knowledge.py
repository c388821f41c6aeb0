"""A tracer with a head that predicts correctness.

model = KnowledgeModel.load(folder)
histories = to_histories(rows, problems, prompt_vectors, code_vectors, model.course)
states, logits = model.trace(histories.batch(some_rows))  # with gradients; the tracer runs once for each student
states, logits = model.trace_all(histories)  # arrays, for every row
"""

from dataclasses import asdict
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import nn

from okt_core.tracers.course import Course
from okt_core.tracers.histories import Histories, HistoryBatch
from okt_core.tracers.settings import TracerSettings
from okt_core.tracers.tracer import find_tracer
from okt_core.training.batches import by_budget
from okt_core.training.device import device_of, full_precision, move
from okt_core.training.weights import load_weights, read_config, save_model

TRACE_STEPS = 4096  # in one batch of `trace_all`


class KnowledgeModel(nn.Module):
    def __init__(self, settings: TracerSettings, course: Course, prompt_size: int, response_size: int) -> None:
        super().__init__()
        self.settings = settings
        self.course = course
        self.size = settings.size
        self.input_sizes = (prompt_size, response_size)
        self.tracer = find_tracer(settings.name)(prompt_size, response_size, settings)
        self.dropout = nn.Dropout(settings.dropout)
        self.head = nn.Sequential(nn.Linear(self.size + prompt_size, self.size), nn.ReLU(), nn.Linear(self.size, 1))

    def trace(self, batch: HistoryBatch) -> tuple[torch.Tensor, torch.Tensor]:
        """For each row asked for, the state before it (rows, size) and the log-odds that it is correct (rows,)."""
        with full_precision(batch.prompts.device):
            states = self.tracer(batch.prompts, batch.responses)[batch.student, batch.step]
        prompts = batch.prompts[batch.student, batch.step]
        return states, self.head(torch.cat([self.dropout(states), prompts], dim=-1)).squeeze(-1)

    def forward(self, batch: HistoryBatch) -> tuple[torch.Tensor, int]:
        _, logits = self.trace(batch)
        return nn.functional.binary_cross_entropy_with_logits(logits, batch.correct, reduction="sum"), len(logits)

    @torch.no_grad()
    def trace_all(self, histories: Histories) -> tuple[np.ndarray, np.ndarray]:
        """`trace` for every row, as float32 arrays."""
        self.eval()
        states, logits = np.empty((len(histories), self.size), np.float32), np.empty(len(histories), np.float32)
        groups, lengths = histories.by_history(np.arange(len(histories)))
        for chosen in by_budget(lengths, TRACE_STEPS):
            rows = np.concatenate([groups[index] for index in chosen])
            traced = self.trace(move(histories.batch(rows), device_of(self)))
            states[rows], logits[rows] = (values.float().cpu().numpy() for values in traced)
        return states, logits

    def save(self, folder: Path) -> None:
        settings = {name: value for name, value in asdict(self.settings).items() if name != "training"}
        save_model(self, {"settings": settings, "sizes": self.input_sizes, "course": asdict(self.course)}, folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        config = read_config(folder)
        model = cls(TracerSettings(**config["settings"]), Course.from_json(config["course"]), *config["sizes"])
        load_weights(model, folder)
        return model
