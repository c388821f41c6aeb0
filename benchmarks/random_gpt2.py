"""A stand-in for GPT-2 that needs no download."""

from collections.abc import Iterable
from pathlib import Path

from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers
from transformers import AutoModelForCausalLM, GPT2Config, PreTrainedTokenizerFast

END = "<|endoftext|>"


def write_random_gpt2(folder: Path, texts: Iterable[str], config: GPT2Config) -> None:
    """Random weights, and a tokenizer learned from `texts` that cuts as GPT-2's does: a token for each space of indent.

    It knows the course's own words, so it gives fewer tokens than GPT-2's would, which favours the authors' recipe.
    """
    tokenizer = Tokenizer(models.BPE())
    spaces = pre_tokenizers.Split(Regex(r"\s(?=\s)"), "isolated")
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([spaces, pre_tokenizers.ByteLevel(add_prefix_space=False)])
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=config.vocab_size, initial_alphabet=alphabet, special_tokens=[END], show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token=END).save_pretrained(folder)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
