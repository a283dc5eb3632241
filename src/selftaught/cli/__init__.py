"""The command line: arguments, progress and printing. Heavy imports wait until a command runs."""

import atexit
import gc

import typer

from selftaught import __version__
from selftaught.cli.compare import compare
from selftaught.cli.count import count
from selftaught.cli.demo import demo
from selftaught.cli.detect import detect
from selftaught.cli.exits import guarded
from selftaught.cli.explain import explain
from selftaught.cli.label import label
from selftaught.cli.similar import similar
from selftaught.cli.train import fit, learn
from selftaught.cli.use import encode, evaluate, predict, suggest

app = typer.Typer(
    help="Classifiers from a few labelled samples and a pool of unlabelled ones. Try: selftaught demo",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    demo,
    label,
    suggest,
    similar,
    fit,
    predict,
    count,
    detect,
    evaluate,
    explain,
    learn,
    encode,
    compare,
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"selftaught {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print it."
    ),
) -> None:
    pass


def main() -> None:
    # Collecting garbage among the imported modules, over and over and again at exit, costs 0.4 s.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    with guarded():
        app(prog_name="selftaught")
