"""A first run that needs no data of one's own, and no download."""

import io
import json
import shlex
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Context

from selftaught.cli import options as opt
from selftaught.cli.console import say


def demo(
    context: Context,
    folder: Annotated[
        Path | None, Argument(metavar="DIR", help="Where to write; by default a new temporary folder.")
    ] = None,
    seed: opt.Seed = 0,
    jobs: opt.Jobs = None,
) -> None:
    """Train and test on handwritten digits, beside a plain SVM.

    Example:
        selftaught demo digits/
    """
    from selftaught.cli.digits import LABELS_PER_CLASS, svm_accuracy, write_digits

    def run(*arguments: object) -> str:
        words = [str(word) for word in (*arguments, *(("--jobs", jobs) if jobs else ()))]
        say(f"\n$ selftaught {shlex.join(words)}")
        with redirect_stdout(io.StringIO()) as printed:
            context.find_root().command.main(words, standalone_mode=False)
        if printed.getvalue():
            say(printed.getvalue().rstrip())
        return printed.getvalue()

    folder = folder or Path(tempfile.mkdtemp(prefix="selftaught-demo-"))
    labelled, pool, test = write_digits(folder, seed)
    say(
        f"Wrote scikit-learn's handwritten digits to {folder}, with {LABELS_PER_CLASS} labels for each digit."
    )
    model = folder / "digits.taught"
    run("fit", labelled, "--pool", pool, "-o", model, *(("--seed", seed) if seed else ()))
    run("predict", model, test, "-o", folder / "predictions.csv")
    scores = json.loads(run("evaluate", model, test, "--json"))
    say(f"\nAccuracy on {scores['samples']} digits that neither has seen")
    say(f"  selftaught  {scores['accuracy']:.3f}\n  plain SVM   {svm_accuracy(labelled, test):.3f}")
    words = ["label", str(pool), "-o", str(folder / "labels.csv")]
    say("\nTo start from no labels, and sort these digits yourself on a local page:")
    say(f"  selftaught {shlex.join(words)}")
