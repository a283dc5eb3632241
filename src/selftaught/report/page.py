"""The report as one web page, which needs no other file and runs no script."""

import base64
import io
import os
import re
import warnings
from collections.abc import Callable
from importlib import resources
from typing import Any, NamedTuple

from selftaught.data import Samples
from selftaught.report import plots
from selftaught.report.outcome import Outcome
from selftaught.report.previews import preview
from selftaught.report.verdict import counted, findings, fit_verdict, score_name
from selftaught.store import replacing

_CARDS = 24
_ABSOLUTE_FOLDERS = re.compile(r"""(?:^|(?<=[\s:'"(]))(?:[A-Za-z]:)?[/\\]\S.*[/\\]""")


class Card(NamedTuple):
    name: str
    picture: str | None
    text: str | None
    true: str = ""
    predicted: str = ""
    confidence: float = 0.0


def write_fit_report(
    path: str | os.PathLike[str], model: Any, X: Any, y: Any = None, pool: Any = None
) -> None:
    """For a `SelfTaughtClassifier` that was just fitted on `X`, `y` and `pool`, or on the task `X`."""
    task = model.prepare(X, y, pool)
    outcome = Outcome.held_out(model, task)
    curve = model.learning_curve(task) if outcome else []
    outliers = [_card(task.pool.source[row]) for row in model.pool_outliers(task.pool, _CARDS // 2)]
    basis = "The range is a 90% interval. Each labelled sample was judged by a model trained without it."
    _write(
        path,
        model,
        outcome,
        verdict=fit_verdict(model),
        notes=[basis] * bool(outcome) + findings(model),
        curve=_svg(plots.plot_learning_curve, curve, score_name(model)) if len(curve) > 1 else None,
        outliers=outliers,
        unreadable=model.skipped_,
    )


def write_test_report(path: str | os.PathLike[str], model: Any, outcome: Outcome) -> None:
    """For what `Outcome.on_test` found."""
    scores, tested = outcome.scores(), counted(len(outcome.samples), "test sample")
    if outcome.multilabel:
        verdict = (
            f"On {tested}, macro F1 is {scores['macro_f1']:.0%} and micro F1 is {scores['micro_f1']:.0%}."
        )
    else:
        verdict = (
            f"The model is right on {scores['accuracy']:.0%} of {tested}, "
            f"and on {scores['balanced_accuracy']:.0%} of the average class."
        )
    _write(path, model, outcome, verdict=verdict, unreadable=outcome.unreadable)


def _write(path: str | os.PathLike[str], model: Any, outcome: Outcome | None, **content: Any) -> None:
    from jinja2 import Environment, StrictUndefined

    content = {"notes": [], "curve": None, "outliers": []} | content
    content["unreadable"] = [map(_without_folders, entry) for entry in content["unreadable"].items()]
    atoms = model.front_end_.patterns(12)
    content["topics"] = atoms if model.schema_.kind == "text" else []
    content["atoms"] = _svg(plots.plot_atoms, model) if atoms and not content["topics"] else None
    if outcome:
        content |= _findings(outcome)
    source = resources.files(__package__).joinpath("page.html").read_text("utf-8")
    template = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True).from_string(source)
    page = template.render(model=model, outcome=outcome, most_classes=plots.MOST_CLASSES, **content)
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))


def _findings(outcome: Outcome) -> dict[str, Any]:
    def cards(positions: Any) -> list[Card]:
        return [
            _card(outcome.samples[at], *outcome.labels_of(at), outcome.confidence[at]) for at in positions
        ]

    suspects, mistakes = outcome.mislabelled()[: _CARDS // 2], outcome.mistakes()
    return {
        "scores": outcome.class_scores(),
        "scores_plot": _svg(plots.plot_class_scores, outcome),
        "confusion": _svg(plots.plot_confusion, outcome),
        "mislabelled": cards(suspects),
        "mistakes": cards(mistakes[:_CARDS]),
        "n_mistakes": len(mistakes),
    }


def _card(sample: Samples, *judgement: Any) -> Card:
    name = (
        _without_folders(sample.names[0])
        if sample.locate(0)[1] is None
        else f"row {_without_folders(sample.names[0])}"
    )
    if isinstance(shown := preview(sample), str):
        return Card(
            name, None, _without_folders(shown) if shown.startswith("unreadable: ") else shown, *judgement
        )
    shown.save(file := io.BytesIO(), "JPEG", quality=85)
    return Card(name, _data_uri("image/jpeg", file), None, *judgement)


def _without_folders(text: str) -> str:
    """An absolute path would tell whoever gets the report about the user's disk, and often their name."""
    return _ABSOLUTE_FOLDERS.sub("", text)


def _svg(plot: Callable[..., Any], *data: Any) -> str:
    """Letters stay text, so the browser draws the scripts that Matplotlib's font lacks.

    The user's own style is set aside: it may ask for LaTeX, or for white letters on our white page.
    """
    from matplotlib import style

    ours: Any = ["default", {"svg.fonttype": "none", "svg.hashsalt": "selftaught"}]
    with style.context(ours), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        plot(*data).savefig(file := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return _data_uri("image/svg+xml", file)


def _data_uri(kind: str, file: io.BytesIO) -> str:
    return f"data:{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
