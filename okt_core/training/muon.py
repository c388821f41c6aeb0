"""Muon (Jordan et al., 2024): momentum, made orthogonal, so that a matrix learns in its rare directions too.

torch's own always multiplies in bf16, one matrix at a time. On a CPU that lacks bf16, that adds half to each step.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

MOMENTUM = 0.95
UPDATE_SIZE = 0.5  # root mean square, at a learning rate of 1; AdamW's is about 0.2
ITERATIONS = 5
QUINTIC = 3.4445, -4.775, 2.0315


def orthogonal(matrices: Tensor) -> Tensor:
    """A batch of matrices with their singular values brought near 1, by Newton-Schulz iteration."""
    if matrices.size(1) > matrices.size(2):
        return orthogonal(matrices.mT).mT
    a, b, c = QUINTIC
    matrices = nn.functional.normalize(matrices, dim=(1, 2))
    for _ in range(ITERATIONS):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), matrices, beta=a)
    return matrices


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[nn.Parameter], lr: float, weight_decay: float) -> None:
        by_shape: dict[torch.Size, list[nn.Parameter]] = {}
        for matrix in matrices:
            by_shape.setdefault(matrix.shape, []).append(matrix)
        super().__init__([{"params": group} for group in by_shape.values()], {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            if not (matrices := [matrix for matrix in group["params"] if matrix.grad is not None]):
                continue
            size = group["lr"] * UPDATE_SIZE * max(matrices[0].shape) ** 0.5
            updates = orthogonal(torch.stack([self._look_ahead(matrix, matrix.grad) for matrix in matrices]))
            for matrix, update in zip(matrices, updates, strict=True):
                matrix.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=size)

    def _look_ahead(self, matrix: Tensor, gradient: Tensor) -> Tensor:
        """Nesterov's momentum."""
        momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
        return gradient.lerp(momentum.lerp_(gradient, 1 - MOMENTUM), MOMENTUM)
