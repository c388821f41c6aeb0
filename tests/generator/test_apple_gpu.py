"""These run on any machine, so they show that Apple's GPU could do the work, and not that it does."""

from importlib.resources import files

import numpy as np
import pytest
import torch
import yaml
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from okt_core.generator.decoding import write_greedy, write_samples
from okt_core.generator.drafts import Editor
from okt_core.generator.pretraining import pretrain
from okt_core.training import device
from okt_core.training.settings import TrainingSettings


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.operations, self.types = set(), set()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **kwargs or {})
        self.operations.add(operation.name())
        self.types.update(each.dtype for each in tree_leaves(result) if isinstance(each, torch.Tensor))
        return result


@pytest.fixture(scope="module")
def lacking():
    """The operations for which torch's own table has a CPU kernel, and none that Apple's GPU can use."""
    text = (files("torchgen") / "packaged/ATen/native/native_functions.yaml").read_text()
    table = {each["func"].partition("(")[0]: each for each in yaml.load(text, yaml.CSafeLoader)}

    def backends(entry):
        delegate = table.get(entry.get("structured_delegate"), {})
        return ", ".join([*entry.get("dispatch", []), *delegate.get("dispatch", [])]).split(", ")

    found = {f"aten::{name}": backends(entry) for name, entry in table.items()}
    return {name for name, on in found.items() if "CPU" in on and not {"MPS", "CompositeExplicitAutograd"} & {*on}}


def test_training_and_writing_need_nothing_that_it_lacks(generator, texts, states, lacking):
    generator.editor = Editor(generator.backbone.config.hidden_size)
    examples = generator.encode(text._replace(earlier=texts[0].code) for text in texts)
    with Recorder() as used:
        generator(examples, np.arange(len(texts)), states).sum().backward()
        write_greedy(generator, examples, states)
        write_samples(generator, examples, states, 2, [[0]] * len(texts))
        generator.alignment = None
        pretrain(generator, examples, examples, TrainingSettings(epochs=1), 0, "generator")
    # Attention is the one operation for which torch picks a kernel by the device.
    assert {name for name in used.operations & lacking if "attention" not in name} == set()
    assert torch.float64 not in used.types
    assert "aten::mm" in used.operations - lacking and lacking


@pytest.mark.parametrize(("large", "visible", "expected"), [(True, "0", "mps"), (False, "0", "cpu"), (True, "", "cpu")])
def test_it_gets_only_large_models_and_can_be_turned_off(monkeypatch, large, visible, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.mps, "is_available", lambda: True)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert device.pick_device(large).type == expected
