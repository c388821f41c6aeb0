"""The batched tracers against their papers' equations, one step at a time."""

import pytest
import torch

from okt_core.errors import OktError
from okt_core.tracers import akt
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


@pytest.mark.parametrize("strip", [3, 64])
@pytest.mark.parametrize("lag", [0, 1])
def test_akt_attention_decays_with_context_aware_distance(lag, strip, monkeypatch):
    monkeypatch.setattr(akt, "STRIP", strip)
    torch.manual_seed(0)
    keys, values, decay = torch.randn(2, 8, 4), torch.randn(2, 8, 4), torch.tensor([0.2, 1.5])
    expected = torch.zeros_like(values)
    for head in range(2):
        for step in range(lag, 8):
            seen = step + 1 - lag
            scores = keys[head, :seen] @ keys[head, step] / 4**0.5
            plain = scores.softmax(dim=0)
            distances = torch.tensor([(step - past) * plain[past + 1 :].sum() for past in range(seen)])
            expected[head, step] = (scores * (-decay[head] * distances).exp()).softmax(dim=0) @ values[head, :seen]
    torch.testing.assert_close(monotonic_attention(keys[None], values[None], decay, lag)[0], expected)


def test_akt_refuses_heads_that_do_not_divide_its_size():
    with pytest.raises(OktError, match="multiple of"):
        AKT(3, 2, TracerSettings(size=10, heads=4))
