import numpy as np
import pytest
import torch

from okt_core.errors import OktError
from okt_core.generator.alignment import Alignment
from okt_core.generator.examples import Limits
from okt_core.generator.model import Generator


def test_packed_loss_equals_each_example_alone(generator, texts, states, plain_logits):
    examples = generator.encode(texts)
    for index, nats in enumerate(generator(examples, np.arange(len(texts)), states).tolist()):
        logits = plain_logits(generator, examples[index][:-1], examples.prompt_lengths[index], states[index])
        target = torch.tensor(examples.target(index).tolist())
        expected = torch.nn.functional.cross_entropy(logits[-len(target) :], target, reduction="sum")
        assert nats == pytest.approx(expected.item(), rel=1e-4)


def test_a_saved_generator_gives_the_same_loss(generator, texts, states, tmp_path):
    generator.save(tmp_path)
    loaded, everything = Generator.load(tmp_path), np.arange(len(texts))
    assert (loaded.limits, loaded.stripped) == (generator.limits, "java")
    expected = generator(generator.encode(texts), everything, states)
    torch.testing.assert_close(loaded(loaded.encode(texts), everything, states), expected)
    assert {file.suffix for file in tmp_path.rglob("*.*")} == {".json", ".safetensors"}


def test_limits_must_fit_the_backbone(generator):
    with pytest.raises(OktError, match="code_tokens add up to 40002"):
        Generator(generator.backbone, generator.vocabulary, Limits(1, 1, 40_000), None)


@pytest.mark.parametrize(
    ("name", "expected", "learned"), [("add", 8, 0), ("average", 4, 0), ("weighted", 20, 1), ("linear", 41, 2)]
)
def test_alignments_follow_the_papers_formulas(name, expected, learned):
    alignment = Alignment(name, 2, 2)
    for parameter in alignment.parameters():
        torch.nn.init.constant_(parameter, 3.0)
    aligned = alignment(torch.full((1, 2), 2.0), torch.tensor([[0.0, 0.0], [6.0, 6.0]]), torch.tensor([1]))
    assert aligned.tolist() == [[expected, expected]]
    assert len(list(alignment.parameters())) == learned


@pytest.mark.parametrize("name", ["add", "average", "weighted"])
def test_alignments_without_a_projection_need_equal_sizes(name):
    with pytest.raises(OktError, match=r"as wide as the generator \(128\).* 64"):
        Alignment(name, 64, 128)
