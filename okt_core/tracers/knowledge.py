"""A tracer with heads that predict the next answer: its vector, and whether it is correct.

model = KnowledgeModel.load(folder)
histories = to_histories(rows, problems, prompt_vectors, code_vectors, model.course)
trace = model.trace(histories.batch(some_rows))  # with gradients; the tracer runs once for each student
trace = model.trace_all(histories)  # arrays, for every row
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
from okt_core.tracers.trace import Trace
from okt_core.tracers.tracer import find_tracer, require_trusted
from okt_core.training.batches import by_budget
from okt_core.training.device import device_of, move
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
        self.answer_size = len(course.reduction.usual_centre) if course.reduction else 0
        # The answer's vector, and a linear term of the log-odds.
        self.answer_head = nn.Linear(self.size + prompt_size, self.answer_size + 1) if self.answer_size else None

    def trace(self, batch: HistoryBatch) -> Trace:
        states = self.tracer(self.dropout(batch.prompts), self.dropout(batch.responses))[batch.student, batch.step]
        known = torch.cat([self.dropout(states), batch.prompts[batch.student, batch.step]], dim=-1)
        linear = self.answer_head(known) if self.answer_head else known.new_zeros(len(known), 1)
        return Trace(states, self.head(known)[:, 0] + linear[:, 0], linear[:, 1:])

    def loss(self, trace: Trace, batch: HistoryBatch) -> torch.Tensor:
        """A resubmission is mostly the attempt before it, so only first attempts teach the answer head."""
        errors = (trace.answers - batch.answers)[batch.first].square().sum()
        surprise = nn.functional.binary_cross_entropy_with_logits(trace.logits, batch.correct, reduction="sum")
        return surprise + self.settings.answer_weight * errors

    def forward(self, batch: HistoryBatch) -> tuple[torch.Tensor, int]:
        return self.loss(self.trace(batch), batch), len(batch.correct)

    @torch.no_grad()
    def trace_all(self, histories: Histories) -> Trace:
        """`trace` for every row, as float32 arrays."""
        self.eval()
        shapes = (self.size,), (), (self.answer_size,)
        whole = Trace(*(np.empty((len(histories), *shape), np.float32) for shape in shapes))
        groups, lengths = histories.by_history(np.arange(len(histories)))
        for chosen in by_budget(lengths, TRACE_STEPS):
            rows = np.concatenate([groups[index] for index in chosen])
            for array, values in zip(whole, self.trace(move(histories.batch(rows), device_of(self))), strict=True):
                array[rows] = values.cpu().numpy()
        return whole

    def save(self, folder: Path) -> None:
        settings = {name: value for name, value in asdict(self.settings).items() if name != "training"}
        save_model(self, {"settings": settings, "sizes": self.input_sizes, "course": asdict(self.course)}, folder)

    @classmethod
    def load(cls, folder: Path, tracer: str | None = None) -> Self:
        """`tracer` is a `module:Class` that the caller lets the folder name."""
        config = read_config(folder)
        require_trusted(config["settings"]["name"], tracer, folder)
        model = cls(TracerSettings(**config["settings"]), Course.from_json(config["course"]), *config["sizes"])
        load_weights(model, folder)
        return model
