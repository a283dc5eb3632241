"""The commands that use a model: predict, evaluate, suggest and encode."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from selftaught.cli import earlier
from selftaught.cli import options as opt
from selftaught.cli.console import problem_list, say, say_json, tell, working
from selftaught.cli.files import (
    as_paths,
    check_not_among,
    check_outputs,
    check_table_output,
    load_model,
    write_table,
)
from selftaught.errors import InputError


def predict(
    model: opt.Model,
    sources: opt.Sources,
    output: opt.CsvOutput = None,
    reject: Annotated[
        bool, Option("--reject", help="Give no label to samples of none of the classes.")
    ] = False,
    shares: Annotated[
        str | None,
        Option(
            "--shares",
            metavar="CLASS=SHARE,...",
            help="How common each class is here, for the confidence.  [default: as fit estimated]",
        ),
    ] = None,
    segment: Annotated[
        float | None,
        Option(
            "--segment",
            metavar="N",
            help="Label recordings in pieces of N points (audio: seconds, if N < 1000).",
        ),
    ] = None,
    text: opt.Text = None,
    columns: opt.Columns = None,
    encoding: opt.Encoding = None,
    jobs: opt.Jobs = None,
    device: opt.Device = None,
    scheduler: opt.Scheduler = None,
) -> None:
    """Label new samples, as CSV with a row for each."""
    from selftaught.data import segments

    check_table_output(output, [model, *sources], earlier.PREDICTIONS)
    unreadable: dict[str, str] = {}
    with working(scheduler, device, bars=bool(output) or not sys.stdout.isatty()):
        classifier = load_model(model, jobs, needs="predictions")
        samples = _samples(
            sources, classifier, output, text=text, columns=opt.roles(columns), encoding=encoding
        )
        pieces = None if segment is None else segments(samples, segment)
        predictions = classifier.predictions(
            samples if pieces is None else pieces, reject, opt.shares(shares)
        )
        write_table(output, _prediction_rows(predictions, pieces, unreadable))
    if output:
        tell(f"Wrote {output}")
    _refuse_unreadable(unreadable, "see the column 'status'")


def evaluate(
    model: opt.Model,
    labelled: Annotated[str, Argument(metavar="LABELLED", help="Labelled samples that fit has not seen.")],
    report: opt.Report = None,
    label: opt.Label = None,
    text: opt.Text = None,
    columns: opt.Columns = None,
    encoding: opt.Encoding = None,
    jobs: opt.Jobs = None,
    device: opt.Device = None,
    as_json: opt.Json = False,
) -> None:
    """Score a model on labelled samples."""
    from selftaught.data import read_labelled
    from selftaught.data.unlabelled import minus_ones
    from selftaught.report.outcome import Outcome

    check_outputs([report], [model, labelled])
    earlier.REPORT.check(report)
    with working(device=device):
        classifier = load_model(model, jobs, needs="predictions")
        samples, y = read_labelled(
            [labelled],
            like=classifier.schema_,
            label=label,
            text=text,
            columns=opt.roles(columns),
            encoding=encoding,
        )
        check_outputs([report], samples.source.files())
        if y.ndim == 1 and not minus_ones(classifier.classes_).any() and (marked := minus_ones(y)).any():
            if marked.all():
                raise InputError(f"{labelled}: has no labels but -1, which stands for none")
            tell(f"Left out {marked.sum():,} samples whose label is -1, which stands for none")
            samples, y = samples[~marked], y[~marked]
        outcome = Outcome.on_test(classifier, samples, y)
        if report:
            from selftaught.report import write_test_report

            write_test_report(report, classifier, outcome)
    scores = outcome.scores()
    if as_json:
        counts = {"samples": len(outcome.samples), "unreadable": len(outcome.unreadable)}
        say_json(scores | counts | {"trained_on": outcome.n_trained_on})
    else:
        lines = [
            f"{name.replace('_', ' ').replace('f1', 'F1'):<19}{score:.3f}" for name, score in scores.items()
        ]
        say("\n".join([f"{'samples':<19}{len(outcome.samples):,}", *lines]))
    _refuse_unreadable(outcome.unreadable, "the scores leave them out")


def suggest(
    model: opt.Model,
    pool: Annotated[str, Argument(metavar="POOL", help="Unlabelled samples to choose from.")],
    count: Annotated[int, Option("-n", metavar="N", min=1, help="How many to choose.")] = 20,
    output: opt.CsvOutput = None,
    text: opt.Text = None,
    columns: opt.Columns = None,
    encoding: opt.Encoding = None,
    jobs: opt.Jobs = None,
    device: opt.Device = None,
) -> None:
    """List the pool samples most worth labelling next.

    Fill in the table's label column, and give it to fit as one more LABELLED.
    """
    from selftaught.data.suggestions import suggestion_table

    check_table_output(output, [model, pool], earlier.suggestions(encoding))
    with working(device=device):
        classifier = load_model(model, jobs, needs="suggest")
        samples = _samples(
            [pool], classifier, output, text=text, columns=opt.roles(columns), encoding=encoding, grouped=True
        )
        table = suggestion_table(samples, classifier.suggest(samples, count), classifier.multilabel_)
    write_table(output, table, encoding)  # fit will read it with the same --encoding
    if output:
        tell(f"Wrote {output}. Fill in its label column, then add it to the LABELLED of fit.")


def encode(
    model: Annotated[Path, Argument(metavar="MODEL", help="A file that learn or fit wrote.", readable=False)],
    sources: opt.Sources,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE.npz", help="The file to write.", readable=False)
    ],
    text: opt.Text = None,
    columns: opt.Columns = None,
    encoding: opt.Encoding = None,
    jobs: opt.Jobs = None,
    device: opt.Device = None,
    scheduler: opt.Scheduler = None,
) -> None:
    """Write the samples' features, for other tools."""
    from selftaught.data.writing import write_features

    check_outputs([output], [model, *sources])
    earlier.ENCODED.check(output)
    with working(scheduler, device):
        features = load_model(model, jobs, needs="encode_blocks")
        samples = _samples(
            sources, features, output, text=text, columns=opt.roles(columns), encoding=encoding
        )
        unreadable = write_features(output, features.encode_blocks(samples))
    tell(f"Wrote {output}")
    _refuse_unreadable(unreadable, "see the array 'status'")


def _samples(sources: list[str], model: Any, output: Path | None, **options: Any) -> Any:
    from selftaught.data import as_samples

    samples = as_samples(as_paths(sources) if sources[1:] else sources[0], like=model.schema_, **options)
    check_not_among(output, sources, samples)
    return samples


def _prediction_rows(
    predictions: Iterable[Any], pieces: Any, unreadable: dict[str, str]
) -> Iterator[list[str]]:
    from selftaught.data.spelling import joined

    yield earlier.PREDICTION_COLUMNS + ([] if pieces is None else earlier.SPAN_COLUMNS)
    for row, (sample, labels, confidence, status) in enumerate(predictions):
        if failed := status.startswith("unreadable"):
            unreadable[sample] = status.removeprefix("unreadable: ")
        name, *span = (sample,) if pieces is None else pieces.source.place(row)
        yield [name, joined(labels), "" if failed else f"{confidence:.4f}", status, *span]


def _refuse_unreadable(unreadable: dict[str, str], consequence: str) -> None:
    if unreadable:
        raise InputError(f"{len(unreadable):,} could not be read ({consequence}):{problem_list(unreadable)}")
