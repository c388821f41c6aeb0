"""What a tracer gives. It stands apart so that a process without torch can receive it."""

from typing import Any, NamedTuple


class Trace(NamedTuple):
    """What is known before each row's submission, as tensors or as arrays."""

    states: Any  # (rows, size)
    logits: Any  # (rows,): the log-odds that it is correct
    answers: Any  # (rows, answer size): its expected vector, were it a first attempt; see `Course.reduction`
