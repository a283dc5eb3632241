"""A model's evidence in words."""

from typing import Any

import numpy as np

from selftaught.data import Samples

_NOUNS = {"image": "image", "audio": "audio clip", "signal": "signal", "text": "text", "table": "table row"}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def describe(samples: Samples, y: np.ndarray | None = None) -> str:
    """Such as "30 signals of 6 channels, 3 classes, 5 groups"."""
    schema, words = samples.schema, counted(len(samples), _NOUNS[samples.kind])
    if samples.kind == "table":
        words += f" of {counted(samples.shape[1], 'column')}"
        words += f" ({len(schema.categories):,} categorical)" if schema.categories else ""
    elif schema.width:
        words += f" of {counted(schema.width, 'channel')}"
    if y is not None:
        words += (
            f", {counted(len(np.unique(y)), 'class')}" if y.ndim == 1 else f", {counted(y.shape[1], 'label')}"
        )
    if y is not None and samples.groups is not None:
        words += f", {counted(len(np.unique(samples.groups)), 'group')}"
    return words


def score_name(model: Any) -> str:
    return "macro F1" if model.multilabel_ else "balanced accuracy"


def fit_verdict(model: Any) -> str:
    score, effect = model.evidence_.estimated_score, model.evidence_.pool_effect
    if score is None:
        return "There are too few labels to tell how good this model is: label three or more of each class."
    sentence = f"Expect about {score.value:.0%} {score_name(model)} on new samples"
    sentence += f" ({score.low:.0%} to {score.high:.0%})"
    if effect is None:
        return sentence + "."
    if effect.low <= 0 <= effect.high:
        return sentence + "; the pool made no clear difference."
    points = f"{100 * abs(effect.value):.0f} points"
    if model.evidence_.pool_set_aside:
        return sentence + f"; the pool would have cost {points}, and was set aside."
    return sentence + f"; the pool {'added' if effect.value > 0 else 'cost'} {points}."


def evidence_lines(model: Any) -> list[str]:
    """The score to expect, and what the pool did."""
    score, effect = model.evidence_.estimated_score, model.evidence_.pool_effect
    expected = f"Expected {score_name(model)} on new samples: "
    if score is None:
        return [expected + "too few labels to tell."]
    lines = [expected + f"{score.value:.2f} (90% interval {score.low:.2f} to {score.high:.2f})."]
    if effect is not None and model.n_pool_:
        verdict = "it helps" if effect.low > 0 else "it hurts" if effect.high < 0 else "no clear effect"
        verdict += ", so this model does without it" * model.evidence_.pool_set_aside
        lines.append(
            f"Effect of the pool: {effect.value:+.2f} ({effect.low:+.2f} to {effect.high:+.2f}), {verdict}."
        )
    return lines
