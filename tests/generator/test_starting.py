import numpy as np
import pytest
import torch
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from okt_core.errors import OktError
from okt_core.generator.backbone import low_rank, muon_matrices
from okt_core.generator.model import Generator
from okt_core.generator.pretraining import pretrain
from okt_core.generator.settings import GeneratorSettings
from okt_core.generator.starting import new_generator
from okt_core.generator.vocabulary import Vocabulary
from okt_core.training.settings import TrainingSettings

BYTES = Vocabulary.learn([], "words", 257)


def publish(kind, folder, **config):
    """A backbone folder as a hub would hold it, with a token for each byte."""
    BYTES.save(folder / "bytes.json")
    tokenizer = Tokenizer.from_file(str(folder / "bytes.json"))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<|endoftext|>").save_pretrained(folder)
    sizes = {"vocab_size": 257, "num_hidden_layers": 1, "num_attention_heads": 2, "hidden_size": 16}
    config = AutoConfig.for_model(kind, **sizes, bos_token_id=256, eos_token_id=256, **config)
    backbone = AutoModelForCausalLM.from_config(config)
    backbone.save_pretrained(folder)
    return backbone


@pytest.mark.parametrize(("kind", "config"), [("gpt2", {}), ("llama", {"intermediate_size": 16})])
def test_course_tokens_start_as_the_mean_of_their_pieces(kind, config, vocabulary, tmp_path):
    original = publish(kind, tmp_path, **config)
    adopted = new_generator(vocabulary, GeneratorSettings(backbone=str(tmp_path)), None).backbone
    token = int(vocabulary.byte_lengths.argmax())
    [pieces] = BYTES.encode([vocabulary.texts()[token]])
    for layer in "get_input_embeddings", "get_output_embeddings":
        old, new = getattr(original, layer)().weight, getattr(adopted, layer)().weight
        assert len(new) == vocabulary.size
        torch.testing.assert_close(new[token], old[pieces].mean(dim=0))
        torch.testing.assert_close(new[vocabulary.end], old[256])


def test_lora_changes_matrices_only_by_its_rank_and_is_merged(vocabulary, texts, tmp_path):
    original = publish("gpt2", tmp_path).transformer.h[0]
    generator = new_generator(vocabulary, GeneratorSettings(backbone=str(tmp_path)), None)
    examples, everything = generator.encode(texts), np.arange(len(texts))
    with low_rank(generator.backbone, 2):
        pretrain(generator, examples, examples, TrainingSettings(epochs=4, weight_decay=0), 0, "lora")
        trained = generator(examples, everything).cpu()
    generator.save(tmp_path / "saved")
    loaded = Generator.load(tmp_path / "saved")
    torch.testing.assert_close(loaded(examples, everything), trained, rtol=1e-4, atol=0)
    block = loaded.backbone.transformer.h[0]
    assert torch.linalg.matrix_rank(block.mlp.c_fc.weight - original.mlp.c_fc.weight, atol=1e-5) == 2
    assert torch.equal(block.ln_1.weight, original.ln_1.weight)


def test_starting_from_an_earlier_model_keeps_its_weights(generator, tmp_path):
    generator.save(tmp_path / "joint" / "generator")
    started = new_generator(generator.vocabulary, GeneratorSettings(start_from=str(tmp_path)), None)
    torch.testing.assert_close(started.backbone.state_dict(), generator.backbone.state_dict())


@pytest.mark.parametrize(
    ("settings", "count"), [({}, 3 * 7), ({"optimizer": "adamw"}, 0), ({"backbone": "a"}, 0), ({"start_from": "a"}, 0)]
)
def test_muon_trains_only_the_layers_of_a_new_gpt(vocabulary, settings, count):
    backbone = new_generator(vocabulary, GeneratorSettings(), None).backbone
    assert len(muon_matrices(backbone, GeneratorSettings(**settings))) == count


def test_with_no_network_the_error_says_what_to_download(vocabulary, monkeypatch):
    def offline(*args, **kwargs):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.snapshot_download", offline)
    with pytest.raises(OktError, match="hf download openai-community/gpt2"):
        new_generator(vocabulary, GeneratorSettings(backbone="openai-community/gpt2"), None)
