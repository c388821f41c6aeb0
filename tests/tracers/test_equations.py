"""The batched tracers against their papers' equations, one step at a time."""

import pytest
import torch

from okt_core.errors import OktError
from okt_core.tracers.akt import AKT, monotonic_attention
from okt_core.tracers.dkvmn import DKVMN
from okt_core.tracers.settings import TracerSettings


def test_dkvmn_reads_then_erases_then_adds():
    torch.manual_seed(0)
    model = DKVMN(3, 2, TracerSettings(size=6, slots=4))
    prompts, responses = torch.randn(5, 3), torch.randn(5, 2)
    memory, expected = model.first_values, []
    for prompt, response in zip(prompts, responses, strict=True):
        key, value = model.question(prompt), model.interaction(torch.cat([prompt, response]))
        weights = (model.keys.weight @ key).softmax(dim=0)
        expected.append(model.summary(torch.cat([weights @ memory, key])).tanh())
        memory = memory * (1 - weights.outer(model.erase(value).sigmoid())) + weights.outer(model.add(value).tanh())
    torch.testing.assert_close(model(prompts[None], responses[None])[0], torch.stack(expected))


@pytest.mark.parametrize("sees_own_step", [False, True])
def test_akt_attention_decays_with_context_aware_distance(sees_own_step):
    torch.manual_seed(0)
    scores, decay = torch.randn(2, 6, 6), torch.tensor([0.2, 1.5])
    expected = torch.zeros_like(scores)
    for head in range(2):
        for step in range(6):
            seen = scores[head, step, : step + sees_own_step]
            plain = seen.softmax(dim=0)
            distances = torch.tensor([(step - past) * plain[past + 1 :].sum() for past in range(len(seen))])
            expected[head, step, : len(seen)] = (seen * (-decay[head] * distances).exp()).softmax(dim=0)
    torch.testing.assert_close(monotonic_attention(scores[None], decay, sees_own_step)[0], expected)


def test_akt_refuses_heads_that_do_not_divide_its_size():
    with pytest.raises(OktError, match="multiple of"):
        AKT(3, 2, TracerSettings(size=10, heads=4))
