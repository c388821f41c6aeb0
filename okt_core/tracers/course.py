"""What a knowledge model remembers of the rows that it was trained on."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np


@dataclass(frozen=True)
class Scale:
    """Centres vectors and gives them a typical length of 1, whichever encoder made them."""

    mean: list[float]
    length: float

    @classmethod
    def fit(cls, vectors: np.ndarray) -> Self:
        known = vectors[vectors.any(axis=1)]
        if not len(known):
            return cls([0.0] * vectors.shape[1], 1.0)
        return cls(known.mean(axis=0, dtype=float).tolist(), float(known.var(axis=0, dtype=float).sum() ** 0.5) or 1.0)

    def apply(self, vectors: np.ndarray) -> np.ndarray:
        """Zeros mean that there is no vector, and stay zeros."""
        return (vectors - np.array(self.mean, np.float32)) * vectors.any(axis=1, keepdims=True) / self.length


@dataclass(frozen=True)
class Course:
    inputs: list[str]  # tracer.inputs
    prompt_scale: Scale
    code_scale: Scale
    concepts: list[str]
    success: dict[str, list[float]]  # for each problem, the share correct of first attempts and of later ones
    usual_success: list[float]  # the same over all problems, which stands in for a problem not seen in training

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        scales: dict[str, Any] = {name: Scale(**values[name]) for name in ("prompt_scale", "code_scale")}
        return cls(**values | scales)
