"""The command explain."""

from pathlib import Path
from typing import Annotated

from typer import Option

from selftaught.cli import options as opt
from selftaught.cli.console import tell, working
from selftaught.cli.files import load_model, read_for, refuse_unreadable
from selftaught.writing import earlier
from selftaught.writing.checks import check_outputs


def explain(
    model: opt.ModelFile,
    sources: opt.Sources,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE.html", help="The page to write.", readable=False)
    ],
    most: Annotated[int, Option("-n", metavar="N", min=1, help="The most samples to show.")] = 48,
    label: Annotated[
        str | None,
        Option("--for", metavar="CLASS", help="Show the evidence for this class, not for the chosen one."),
    ] = None,
    segment: Annotated[float | None, opt.segment("Explain")] = None,
    text: opt.Text = None,
    columns: opt.Columns = None,
    encoding: opt.Encoding = None,
    jobs: opt.Jobs = None,
    device: opt.Device = None,
) -> None:
    """Show why a model answers as it does, on a web page.

    It marks the regions of a picture, the stretches of a recording, the words or the columns that each
    answer rests on. A classifier's page has the first samples, and a one-class model's has the oddest.

    Example:
        selftaught explain model.taught photos/ -o why.html
    """
    from selftaught.data import segments
    from selftaught.report import write_explanations

    check_outputs([output], [model, *sources], [earlier.EXPLANATIONS])
    with working(device=device):
        fitted = load_model(model, jobs)
        samples = read_for(fitted, sources, output, text=text, columns=opt.roles(columns), encoding=encoding)
        samples = samples if segment is None else segments(samples, segment)
        unreadable = write_explanations(output, fitted, samples, label, n=most)
    tell(
        f"Wrote {output}"
        + f", with {most:,} of the {len(samples):,} samples (-n sets that)" * (len(samples) > most)
    )
    refuse_unreadable(unreadable, "the page lists them")
