from okt_core.evaluation.codebleu import CodeBleu, codebleu


def corpus_codebleu(predicted, actual, language):
    return float(codebleu(CodeBleu([*predicted, *actual], language).counts(predicted, actual).sum(axis=0)))
