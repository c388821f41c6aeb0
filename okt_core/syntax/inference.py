"""Which language a set of programs is written in."""

import re
from typing import NamedTuple

import polars as pl

from okt_core.errors import OktError
from okt_core.settings import Language
from okt_core.syntax.languages import LANGUAGES
from okt_core.syntax.parsing import find_faults
from okt_core.syntax.settings import ParsingSettings

SAMPLE = 100
FEW_PROGRAMS = 10  # fewer may all be broken by chance
MOST = 0.5  # the share of programs that must parse in their language


class Misfit(NamedTuple):
    share: float  # of the programs that parse
    other: Language | None  # in which most do


def infer_language(submissions: pl.DataFrame, language: Language | None = None) -> Language:
    """The language that the programs fit best, or the one given. Raises if most of them do not parse in it."""
    programs = _sample_programs(submissions)
    chosen = language or _likeliest_language(programs)
    if misfit := _misfit(programs, chosen):
        advice = (
            f"They look like {misfit.other}: set the language to that."
            if misfit.other
            else f"Do they use one of {', '.join(LANGUAGES)}, and is the right column taken for the code?"
        )
        raise OktError(f"{misfit.share:.0%} of {len(programs)} sampled programs parse as {chosen}. {advice}")
    return chosen


def refuse_other_language(submissions: pl.DataFrame, language: Language) -> None:
    """For a trained model. Programs that parse in no language are only broken, and may be predicted from."""
    misfit = _misfit(_sample_programs(submissions), language)
    if misfit and misfit.other:
        raise OktError(f"The model was trained on {language}, and this log's programs look like {misfit.other}.")


def _misfit(programs: list[str], language: Language) -> Misfit | None:
    """None unless most of the programs fail to parse in the language."""
    if len(programs) < FEW_PROGRAMS or (share := _share_parsed(programs, language)) >= MOST:
        return None
    likeliest = _likeliest_language(programs)
    return Misfit(share, likeliest if _share_parsed(programs, likeliest) >= MOST else None)


def _sample_programs(submissions: pl.DataFrame) -> list[str]:
    """Programs spread evenly through the log, but for those that are blank or are known not to compile."""
    hopeful = submissions.select("code", "compiled").filter(pl.col("compiled").ne_missing(False))["code"]
    return [code for code in hopeful.gather_every(max(1, len(hopeful) // SAMPLE)) if code.strip()]


def _share_parsed(programs: list[str], language: Language) -> float:
    quick = ParsingSettings({language: ["tree-sitter"]})
    return find_faults(programs, language, quick).null_count() / max(1, len(programs))


def _likeliest_language(programs: list[str]) -> Language:
    def fit(language: Language) -> float:
        marked = sum(bool(re.search(LANGUAGES[language].hallmark, code)) for code in programs)
        return _share_parsed(programs, language) + 0.5 * marked / max(1, len(programs))

    return max(LANGUAGES, key=fit)
