import shutil

import numpy as np
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

from okt_core.encoders.prompts import PromptEncoder
from okt_core.encoders.settings import PromptEncoderSettings
from okt_core.errors import OktError


def test_hashed_words_put_like_prompts_together(tmp_path):
    PromptEncoder.create(PromptEncoderSettings(size=128)).save(tmp_path)
    prompts = ["Sum the even numbers", "sum the odd numbers", "Reverse a given string", ""]
    even, odd, other, empty = PromptEncoder.load(tmp_path).embed(prompts)
    assert np.linalg.norm(even - odd) < 0.7 * np.linalg.norm(even - other)
    assert empty.shape == (128,) and not empty.any()


def test_a_backbone_gives_its_mean_token_embedding_and_is_not_needed_again(tmp_path):
    backbone = tmp_path / "backbone"
    tokenizer = Tokenizer(models.WordLevel({"?": 0, "sum": 1, "list": 2}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.enable_truncation(2)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(backbone)
    model = GPT2LMHeadModel(GPT2Config(vocab_size=3, n_embd=4, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=0))
    model.save_pretrained(backbone)

    created = PromptEncoder.create(PromptEncoderSettings(backbone=str(backbone)))
    created.save(tmp_path / "encoder")
    shutil.rmtree(backbone)
    loaded = PromptEncoder.load(tmp_path / "encoder")

    expected = model.get_input_embeddings().weight[[1, 2, 2]].mean(dim=0).detach()
    np.testing.assert_allclose(loaded.embed(["sum list list", ""]), [expected, np.zeros(4)], atol=1e-7)
    assert loaded.identity == created.identity


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(OktError, match=r"prompt_encoder\.backbone"):
        PromptEncoder.create(PromptEncoderSettings(backbone=str(tmp_path)))
