"""The way that the paper's authors train and decode, written anew as a baseline for speed.

Random batches of 8, padded to the longest; GPT-2's own tokens and its whole head, at every position; the LSTM run over
the student's record anew for each row; decoding one submission at a time, with a cache. All in float32. In two ways
it is quicker than their code: attention is today's fused kernel, and decoding stops where the real submission does.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

BATCH_SIZE = 8
IGNORED = -100


class Submission(NamedTuple):
    prompt: list[int]
    code: list[int]
    record: Tensor  # (steps, prompt size + code size): all of the student's sequence
    step: int


class AuthorsRecipe:
    def __init__(self, backbone: str, input_size: int, device: torch.device) -> None:
        self.device = device
        self.gpt = AutoModelForCausalLM.from_pretrained(backbone, use_safetensors=True, dtype=torch.float32).to(device)
        self.gpt.loss_type = "ForCausalLM"  # or transformers warns that it has to guess
        self.end = AutoTokenizer.from_pretrained(backbone).eos_token_id
        width = self.gpt.config.hidden_size
        self.lstm = nn.LSTM(input_size, width, device=device)
        self.linear = nn.Linear(width, width, device=device)
        self.optimizers = [
            torch.optim.AdamW(self.gpt.parameters(), lr=1e-5),
            torch.optim.Adam(self.linear.parameters(), lr=1e-3),
            torch.optim.RMSprop(self.lstm.parameters(), lr=1e-5, momentum=0.9),
        ]

    def train(self, submissions: Sequence[Submission]) -> None:
        """One pass, in the order given."""
        self.gpt.train()
        for start in range(0, len(submissions), BATCH_SIZE):
            self._loss(submissions[start : start + BATCH_SIZE]).backward()
            for optimizer in self.optimizers:
                optimizer.step()
                optimizer.zero_grad()

    @torch.no_grad()
    def nats(self, submissions: Sequence[Submission]) -> float:
        self.gpt.eval()
        return sum(float(self._loss([each])) * (len(each.code) + 1) for each in submissions)

    @torch.no_grad()
    def decode(self, submissions: Sequence[Submission]) -> list[list[int]]:
        """Greedily, for as many tokens as each real submission has, and its end marker."""
        self.gpt.eval()
        programs = []
        for submission in submissions:
            context = torch.tensor([[*submission.prompt, self.end]], device=self.device)
            cache = DynamicCache()
            logits = self.gpt(inputs_embeds=self._embed(context, [submission]), cache=cache, use_cache=True).logits
            tokens = [int(logits[0, -1].argmax())]
            for _ in submission.code:
                logits = self.gpt(torch.tensor([tokens[-1:]], device=self.device), cache=cache, use_cache=True).logits
                tokens.append(int(logits[0, -1].argmax()))
            programs.append(tokens)
        return programs

    def _loss(self, batch: Sequence[Submission]) -> Tensor:
        """The mean over the programs' tokens and end markers."""
        tokens = self._padded([[*each.prompt, self.end, *each.code, self.end] for each in batch])
        labels = self._padded([[IGNORED] * (len(each.prompt) + 1) + [*each.code, self.end] for each in batch])
        embeddings = self._embed(tokens.clamp(min=0), batch)
        return self.gpt(inputs_embeds=embeddings, attention_mask=tokens != IGNORED, labels=labels).loss

    def _padded(self, sequences: list[list[int]]) -> Tensor:
        return pad_sequence([torch.tensor(each) for each in sequences], True, IGNORED).to(self.device)

    def _embed(self, tokens: Tensor, batch: Sequence[Submission]) -> Tensor:
        states, _ = self.lstm(pad_sequence([each.record for each in batch]).to(self.device))
        embeddings = self.gpt.get_input_embeddings()(tokens)
        for row, each in enumerate(batch):
            embeddings[row, : len(each.prompt)] += self.linear(states[each.step, row])
        return embeddings
