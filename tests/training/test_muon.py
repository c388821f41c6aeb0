import pytest
import torch
from torch import nn

from okt_core.training.muon import UPDATE_SIZE, Muon, orthogonal


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_singular_values_come_near_1_and_keep_their_directions(shape):
    matrices = torch.randn(3, *shape, generator=torch.Generator().manual_seed(0))
    matrices *= torch.tensor([1e-6, 1, 1e6])[:, None, None]
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    values = left.mT @ orthogonal(matrices) @ right.mT
    assert torch.allclose(values, torch.eye(8), atol=0.35)


def test_a_gradient_of_0_moves_nothing():
    assert not orthogonal(torch.zeros(1, 4, 4)).any()


def test_it_steps_as_torchs_own_does():
    torch.manual_seed(0)
    shapes, rate, decay = [(16, 32), (32, 16), (16, 32)], 0.01, 0.5
    ours = [nn.Parameter(torch.randn(shape)) for shape in shapes]
    theirs = [nn.Parameter(each.detach().clone()) for each in ours]
    ratio = UPDATE_SIZE / 0.2
    optimizers = (
        Muon(ours, rate, decay),
        torch.optim.Muon(theirs, rate * ratio, decay / ratio, adjust_lr_fn="match_rms_adamw"),
    )
    for _ in range(5):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = other.grad = torch.randn_like(one)
        for optimizer in optimizers:
            optimizer.step()
    for one, other in zip(ours, theirs, strict=True):
        assert torch.allclose(one, other, atol=0.002)  # it works in bf16; a step is 0.005
