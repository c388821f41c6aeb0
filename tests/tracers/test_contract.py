"""What every tracer must do. A new file in okt_core/tracers is tested here without being listed."""

import importlib
import pkgutil

import pytest
import torch

from okt_core import tracers
from okt_core.errors import OktError
from okt_core.tracers.settings import TracerSettings
from okt_core.tracers.tracer import find_tracer

NAMES = [
    file.name
    for file in pkgutil.iter_modules(tracers.__path__)
    if hasattr(importlib.import_module(f"{tracers.__name__}.{file.name}"), file.name.upper())
]
STUDENTS, STEPS, PROMPT, RESPONSE, SIZE = 3, 7, 5, 4, 16


@pytest.fixture(params=NAMES)
def tracer(request):
    torch.manual_seed(0)
    return find_tracer(request.param)(PROMPT, RESPONSE, TracerSettings(size=SIZE, dropout=0.1)).eval()


def inputs(students=STUDENTS, steps=STEPS):
    return torch.randn(students, steps, PROMPT), torch.randn(students, steps, RESPONSE)


def test_the_papers_tracers_are_under_test():
    assert {"dkt", "dkvmn", "akt"} <= set(NAMES)


@pytest.mark.parametrize("training", [False, True])
def test_no_state_depends_on_its_own_response_or_on_later_steps(tracer, training):
    prompts, responses = inputs()

    def states(*values):
        torch.manual_seed(1)
        return tracer.train(training)(*values)

    before = states(prompts, responses)
    for step in range(STEPS):
        other_prompts, other_responses = (50 * values for values in inputs())
        other_prompts[:, : step + 1], other_responses[:, :step] = prompts[:, : step + 1], responses[:, :step]
        assert torch.equal(states(other_prompts, other_responses)[:, : step + 1], before[:, : step + 1])


def test_gradients_reach_every_earlier_response_and_no_other(tracer):
    prompts, responses = inputs(students=1)
    reach = torch.autograd.functional.jacobian(lambda values: tracer(prompts, values)[0, :, 0], responses)
    assert torch.equal(reach[:, 0].abs().sum(dim=-1) > 0, torch.ones(STEPS, STEPS).tril(-1).bool())


@pytest.mark.parametrize("steps", [1, 4])
def test_a_history_gives_the_same_states_alone_as_padded_in_a_batch(tracer, steps):
    prompts, responses = inputs()
    together = tracer(prompts, responses)
    assert together.shape == (STUDENTS, STEPS, SIZE)
    torch.testing.assert_close(tracer(prompts[1:2, :steps], responses[1:2, :steps]), together[1:2, :steps])


def test_a_long_history_stays_finite(tracer):
    with torch.no_grad():
        assert tracer(*(10 * values for values in inputs(1, 600))).isfinite().all()


def test_every_weight_gets_a_finite_gradient(tracer):
    states = tracer.train()(*inputs())
    (states * torch.randn(states.shape)).sum().backward()
    assert all(weight.grad.isfinite().all() and weight.grad.any() for weight in tracer.parameters())


def test_it_learns_what_only_earlier_responses_can_tell(tracer):
    head = torch.nn.Linear(SIZE, 1)
    optimizer = torch.optim.Adam([*tracer.parameters(), *head.parameters()], lr=0.02)
    for _ in range(40):
        prompts, responses = inputs(students=32)
        skill = torch.randn(32, 1).sign()
        responses[..., 0] = skill
        loss = (head(tracer(prompts, responses))[:, 1:, 0] - skill).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    assert loss < 0.2  # 1 without the responses


def test_a_tracer_can_come_from_the_users_package(tmp_path, monkeypatch):
    (tmp_path / "lab_tracers.py").write_text("from okt_core.tracers.tracer import Tracer\nclass Own(Tracer): ...")
    monkeypatch.syspath_prepend(tmp_path)
    assert find_tracer("lab_tracers:Own").__name__ == "Own"


@pytest.mark.parametrize("name", ["dtk", "settings", "", "no_such_package:Own", "json:Nothing", "json:loads", ":"])
def test_a_wrong_name_says_what_to_write(name):
    with pytest.raises(OktError, match=r"tracer\.name.*dkt, dkvmn, akt"):
        find_tracer(name)
