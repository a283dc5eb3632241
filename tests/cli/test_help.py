"""--help lists every command under a job, and ends each command's page with an example that parses."""

import re
import shlex

import pytest
from typer.main import get_command

from selftaught.cli import app

COMMANDS = get_command(app).commands


def test_commands_are_grouped_by_job(run):
    sections = [section.splitlines() for section in run("--help").out.split("\n\n")]
    jobs = {title: re.findall(r"^  (\w+)  +\w", "\n".join(rows), re.MULTILINE) for title, *rows in sections}
    assert jobs["Train a model:"] == ["fit", "learn"]
    assert sorted(name for names in jobs.values() for name in names) == sorted(COMMANDS)


def test_an_example_is_not_wrapped_in_a_narrow_terminal(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "50")
    last_line = run("compare", "--help").out.splitlines()[-1]
    assert len(last_line) > 50
    assert last_line == f"  {COMMANDS['compare'].example}"


@pytest.mark.parametrize("name", COMMANDS)
def test_help_ends_with_an_example_that_parses(run, name):
    _, example = run(name, "--help").out.split("\nExample:\n")
    lines = [shlex.split(line, comments=True) for line in example.replace("\\\n", "").splitlines()]
    calls = [words[1:] for words in lines if words[:1] == ["selftaught"]]
    assert name in [command for command, *_ in calls]
    for command, *arguments in calls:
        COMMANDS[command].make_context(command, arguments)  # raises on an unknown or a missing option
