from dataclasses import dataclass
from typing import NamedTuple

import pytest
import torch
from torch import nn

from okt_core.errors import OktError
from okt_core.training import loop
from okt_core.training.checkpoints import load_checkpoint
from okt_core.training.device import move
from okt_core.training.loop import mean_loss, train
from okt_core.training.optimizer import FINAL_RATE, MUON_FINAL_RATE, WARM_UP, schedule
from okt_core.training.settings import TrainingSettings

ONES = torch.ones(4)


class Constant(nn.Module):
    def __init__(self):
        super().__init__()
        self.value = nn.Parameter(torch.zeros(()))
        self.batches = 0

    def forward(self, targets):
        self.batches += self.training
        return (self.value - targets).square().sum(), len(targets)


class Pair(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = Constant(), Constant()

    def forward(self, targets):
        return self.first(targets)[0] + self.second(targets)[0], len(targets)


def test_the_reported_loss_is_a_mean_over_items():
    batches = [torch.zeros(9), torch.full((1,), 10.0)]
    history = train(Constant(), lambda _: batches, batches, TrainingSettings(epochs=1, learning_rate=1e-9))
    assert history.train == history.validation == pytest.approx([10])  # the mean of batch means is 50


def test_training_weighs_an_item_the_same_in_any_batch():
    model, batches = Constant(), [torch.zeros(9), torch.ones(1)]
    train(model, lambda _: batches * 100, [], TrainingSettings(epochs=1, learning_rate=0.02))
    assert model.value.item() == pytest.approx(0.1, abs=0.02)  # by batch it would be 0.5


def test_it_stops_early_and_keeps_the_best_weights():
    model, validation = Constant(), [0.3 * ONES]
    history = train(model, lambda _: [ONES], validation, TrainingSettings(epochs=20, learning_rate=0.1, patience=2))
    assert len(history.train) == history.validation.index(min(history.validation)) + 3 < 20
    assert mean_loss(model, validation) == min(history.validation) == history.metrics()["validation_loss"]
    assert not model.training


def test_without_validation_data_it_runs_every_epoch(tmp_path):
    train(Constant(), lambda _: [ONES], [], TrainingSettings(epochs=5, patience=1)).save(tmp_path)
    lines = (tmp_path / "history.csv").read_text().splitlines()
    assert lines[:2] == ["epoch,train_loss,validation_loss", "1,1.0,"]
    assert len(lines) == 6


@pytest.mark.parametrize(("epochs", "max_steps", "batches"), [(0, None, 0), (9, 4, 4), (9, 3, 3), (2, 99, 6)])
def test_the_length_of_training(epochs, max_steps, batches):
    model = Constant()
    train(model, lambda _: [ONES] * 3, [ONES], TrainingSettings(epochs=epochs, max_steps=max_steps))
    assert model.batches == batches


def test_a_part_can_have_its_own_rate():
    model = Pair()
    train(model, lambda _: [ONES], [], TrainingSettings(epochs=1, learning_rate=0.1), rates={model.second: 0.001})
    assert model.first.value.item() == pytest.approx(100 * model.second.value.item())


def test_a_matrix_given_to_muon_moves_by_its_rule_and_not_by_adams():
    class Map(nn.Linear):
        def forward(self, inputs):
            return (super().forward(inputs) - 1).square().sum(), len(inputs)

    def stretches(muon):
        torch.manual_seed(0)
        model, inputs = Map(4, 4), torch.diag(torch.tensor([1, 2, 3, 4.0]))
        before = model.weight.detach().clone()
        settings = TrainingSettings(epochs=1, learning_rate=1, weight_decay=0)
        train(model, lambda _: [inputs], [], settings, by_muon=[model.weight] * muon)
        return torch.linalg.svdvals(model.weight.detach().cpu() - before)

    assert stretches(muon=True).tolist() == pytest.approx([MUON_FINAL_RATE] * 4, rel=0.35)
    assert stretches(muon=False)[0] > 2 * FINAL_RATE


def test_frozen_weights_are_neither_changed_nor_saved(tmp_path):
    model = Pair()
    model.first.requires_grad_(False)
    train(model, lambda _: [ONES], [ONES], TrainingSettings(epochs=2), checkpoints=tmp_path)
    assert model.first.value == 0 != model.second.value
    assert list(load_checkpoint(next(tmp_path.iterdir()))[0]["weights"]) == ["second.value"]


def test_only_the_same_call_resumes_a_finished_one(tmp_path):
    def trained(epochs=2, **options):
        model = Constant()
        train(model, lambda _: [ONES], [], TrainingSettings(epochs=epochs), checkpoints=tmp_path, **options)
        return model

    first, again = trained(), trained()
    assert (again.batches, again.value) == (0, first.value)
    assert [trained(seed=1).batches, trained(name="other").batches, trained(epochs=3).batches] == [2, 2, 3]


def test_a_resumed_run_remembers_its_best_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop, "CHECKPOINT_COST", float("inf"))
    settings, validation = TrainingSettings(epochs=8, learning_rate=0.1, patience=8), [0.1 * ONES]
    unbroken, broken, resumed = Constant(), Constant(), Constant()

    def interrupt_late(_):
        if broken.batches == 6:
            raise KeyboardInterrupt
        return [ONES]

    train(unbroken, lambda _: [ONES], validation, settings)
    with pytest.raises(KeyboardInterrupt):
        train(broken, interrupt_late, validation, settings, checkpoints=tmp_path)
    train(resumed, lambda _: [ONES], validation, settings, checkpoints=tmp_path)
    assert (resumed.batches, resumed.value) == (2, unbroken.value)


@pytest.mark.parametrize(
    ("batches", "validation", "message"),
    [
        ([ONES, ONES * torch.nan], [], "toy: the loss or its gradient is not finite at step 2"),
        ([ONES], [ONES * torch.inf], "toy: the validation loss is not finite"),
        ([], [], "toy: there is nothing to train on"),
    ],
)
def test_what_cannot_be_trained_is_refused(batches, validation, message):
    with pytest.raises(OktError, match=message):
        train(Constant(), lambda _: batches, validation, TrainingSettings(), name="toy")


def test_the_rate_warms_up_and_then_decays():
    assert [schedule(done) for done in (WARM_UP / 2, WARM_UP, 1)] == pytest.approx([0.5, 1, FINAL_RATE])


def test_move_reaches_every_tensor_and_keeps_the_containers():
    class Inner(NamedTuple):
        values: list

    @dataclass(frozen=True)
    class Outer:
        parts: dict

    moved = move((Outer({"inner": Inner([ONES, 3])}), None), torch.device("meta"))
    tensor, number = moved[0].parts["inner"].values
    assert (tensor.device.type, number, moved[1]) == ("meta", 3, None)
