"""The page that shows why a model answers as it does."""

import os
from numbers import Integral
from typing import Any

import numpy as np

from selftaught.classifier.explaining import explanations
from selftaught.data import Samples
from selftaught.data.spelling import label_text
from selftaught.errors import InputError
from selftaught.report.cards import Card, marked_card, problem_lines
from selftaught.report.rendering import write_page
from selftaught.report.verdict import counted, legend


def write_explanations(
    path: str | os.PathLike[str], model: Any, X: Any, label: Any = None, *, n: int = 48
) -> dict[str, str]:
    """Of the first `n` samples, or for a one-class model the `n` oddest. Gives why any could not be read."""
    if not (isinstance(n, Integral) and n >= 1):
        raise InputError(f"n must be a whole number from 1 up, not {n!r}")
    samples, one_class = model._samples(X), hasattr(model, "oddness")
    explanations(model, samples, label)  # a wrong label is refused before the long work
    answers = list(model.predictions(samples if one_class else samples[:n]))
    unreadable = {own.sample: own.status.partition(": ")[2] for own in answers if np.isnan(own.confidence)}
    shown = [position for position, own in enumerate(answers) if not np.isnan(own.confidence)]
    if one_class:
        n_unusual = sum(own.oddness > 1 for own in answers)
        verdict = (
            f"{n_unusual:,} of {counted(len(shown), 'sample')} {'is' if n_unusual == 1 else 'are'} unusual."
        )
        shown = sorted(shown, key=lambda position: -answers[position].oddness)[:n]
        heading = "The oddest first" if len(samples) <= n else f"The {n:,} oddest"
    else:
        verdict = "What each answer rests on" if label is None else f"The evidence for {label_text(label)}"
        heading = (
            counted(len(shown), "sample")
            if len(samples) <= n
            else f"The first {n:,} of {len(samples):,} samples"
        )
    cards = [
        card._replace(predicted=", ".join(map(label_text, answer.labels)) or "none", note=_note(answer))
        for card, answer in zip(
            marked_cards(model, samples[shown], label), (answers[i] for i in shown), strict=True
        )
    ]
    content = {"verdict": verdict, "heading": heading, "legend": legend(model, label), "cards": cards}
    write_page(path, "explanations.html", model=model, unreadable=problem_lines(unreadable), **content)
    return unreadable


def marked_cards(model: Any, samples: Samples, label: Any = None, trials: int | None = None) -> list[Card]:
    found = explanations(model, samples, label, trials=trials) if len(samples) else ()
    return [marked_card(samples[position], own) for position, own in enumerate(found)]


def _note(answer: Any) -> str:
    return f"oddness {answer.oddness:.2f}" if hasattr(answer, "oddness") else f"{answer.confidence:.0%}"
