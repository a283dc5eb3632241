"""The commands that write a model: fit and learn."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from selftaught.cli import earlier
from selftaught.cli import options as opt
from selftaught.cli.console import say, say_json, tell, tell_read, tell_skipped, working
from selftaught.cli.files import as_paths, check_outputs, checkpoint_beside

_METHODS = "auto, stl, stl-fisher, pca, j-stl, r-stl, ra-stl, d-stl or rd-stl."


def fit(
    labelled: opt.Labelled,
    output: Annotated[
        Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.", readable=False)
    ],
    pool: Annotated[
        list[str] | None,
        Option("--pool", metavar="POOL", help="Unlabelled samples (repeatable), or a file that learn wrote."),
    ] = None,
    method: Annotated[str, Option("--method", metavar="NAME", help=_METHODS)] = "auto",
    report: opt.Report = None,
    kind: opt.Kind = None,
    label: opt.Label = None,
    text: opt.Text = None,
    columns: opt.Columns = None,
    encoding: opt.Encoding = None,
    vary: opt.Vary = None,
    encoder: opt.Encoder = None,
    descriptions: Annotated[
        Path | None,
        Option(
            "--describe",
            metavar="FILE",
            help="A table of label and text: a sentence per class, for --encoder.",
        ),
    ] = None,
    seed: opt.Seed = 0,
    jobs: opt.Jobs = None,
    device: opt.Device = None,
    as_json: opt.Json = False,
) -> None:
    """Train a classifier, and say how good it is."""
    from selftaught.classifier import SelfTaughtClassifier
    from selftaught.classifier.transformer import part_pool
    from selftaught.data import as_samples, read_labelled
    from selftaught.data.unlabelled import set_aside, whole_pool
    from selftaught.report.verdict import describe, evidence_lines

    check_outputs([output, report], [*labelled, *(pool or []), *filter(None, [descriptions])])
    earlier.MODEL.check(output)
    earlier.REPORT.check(report)
    with working(device=device):
        learned, sources = part_pool(as_paths(pool) or None)
        like = learned.schema_ if learned else None
        samples, y = read_labelled(
            labelled,
            kind=kind,
            label=label,
            text=text,
            columns=opt.roles(columns),
            encoding=encoding,
            like=like,
        )
        samples, y, _ = set_aside(samples, y)
        tell_read(f"Labelled: {describe(samples, y)}", samples)
        files, unlabelled = samples.source.files(), None
        if sources:
            unlabelled = as_samples(sources, like=samples.schema, encoding=encoding)
            files += unlabelled.source.files()
        if (whole := whole_pool(samples, unlabelled)) is not None:
            tell(f"Pool: {describe(whole)}")
        check_outputs([output, report], files)
        model = SelfTaughtClassifier(
            method=method, vary=opt.commas(vary), encoder=encoder, random_state=seed, n_jobs=jobs
        )
        pools = [own for own in (learned, unlabelled) if own is not None] or None
        task = model.prepare(samples, y, pool=pools).described(descriptions)
        model.fit(task)
        model.save(output)
        tell_skipped(model.skipped_)
        if report:
            from selftaught.report import write_fit_report

            write_fit_report(report, model, task)
    if as_json:
        say_json(_summary(model, output))
    else:
        say("\n".join([*evidence_lines(model), f"Wrote {output}" + (f" and {report}" if report else "")]))


def learn(
    pool: Annotated[list[str], Argument(metavar="POOL", help="Unlabelled samples, of any number.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FEATURES", help="The file to write.", readable=False)
    ],
    kind: opt.Kind = None,
    text: opt.Text = None,
    columns: opt.Columns = None,
    encoding: opt.Encoding = None,
    vary: opt.Vary = None,
    encoder: opt.Encoder = None,
    seed: opt.Seed = 0,
    jobs: opt.Jobs = None,
    device: opt.Device = None,
    scheduler: opt.Scheduler = None,
    as_json: opt.Json = False,
) -> None:
    """Learn from a pool once, for fit --pool FEATURES and for encode.

    If it is stopped, the same command goes on from where it was.
    """
    from selftaught.classifier import SelfTaughtFeatures
    from selftaught.data import as_samples
    from selftaught.data.beside import texts_alone
    from selftaught.report.verdict import describe
    from selftaught.store import checkpoints

    check_outputs([output], pool)
    earlier.FEATURES.check(output)
    with working(scheduler, device):
        samples = as_samples(
            as_paths(pool), kind=kind, text=text, columns=opt.roles(columns), encoding=encoding
        )
        check_outputs([output], samples.source.files())
        tell_read(f"Pool: {describe(samples)}", texts_alone(samples))
        features = SelfTaughtFeatures(vary=opt.commas(vary), encoder=encoder, random_state=seed, n_jobs=jobs)
        with checkpoints(checkpoint_beside(output)):  # kept until the output is safe
            features.fit(samples).save(output)
        tell_skipped(features.skipped_)
    if as_json:
        summary = {"features": str(output), "kind": samples.kind, "pool": len(samples)}
        say_json(summary | {"skipped": features.skipped_})
    else:
        say(f"Wrote {output}")


def _summary(model: Any, output: Path) -> dict[str, Any]:
    evidence = {name: getattr(model.evidence_, name) for name in ("estimated_score", "pool_effect")}
    return {
        "model": str(output),
        "kind": model.schema_.kind,
        "classes": model.classes_.tolist(),
        "multilabel": bool(model.multilabel_),
        "labelled": int(model.n_labelled_),
        "pool": int(model.n_pool_),
        "pool_set_aside": model.evidence_.pool_set_aside,
        "skipped": model.skipped_,
        "labels_per_class": model.evidence_.labels_per_class,
        "groups_per_class": model.evidence_.groups_per_class,
        "related": model.evidence_.n_related,
        "related_pool": model.evidence_.n_related_pool,
        "shares": model.class_shares_.tolist(),
    } | {
        name: own and {"value": float(own.value), "low": float(own.low), "high": float(own.high)}
        for name, own in evidence.items()
    }
