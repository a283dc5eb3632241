"""The reference names every public Python name, every command and every option."""

import inspect
import re
from pathlib import Path

import pytest
from typer.main import get_command

import selftaught
from selftaught.cli import app

COMMAND_LINE = get_command(app)
REFERENCE = Path(__file__).parents[1] / "docs" / "reference"


def words_in_code(page):
    """Only code counts, since names such as `count` and `label` are also plain English."""
    spans = re.findall(r"^```.*?^```|^ {4}[^\n]*|`[^`]+`", page.read_text(), re.MULTILINE | re.DOTALL)
    return set(re.findall(r"[\w-]+", " ".join(spans)))


PAGES = {page.name: words_in_code(page) for page in REFERENCE.glob("*.md")}


def words_beside(name):
    """Of the pages that mention `name`."""
    return set().union(*(words for words in PAGES.values() if name in words))


@pytest.mark.parametrize("name", selftaught.__all__)
def test_a_python_name_is_documented_with_its_arguments(name):
    public = getattr(selftaught, name)
    is_error = inspect.isclass(public) and issubclass(public, Exception)
    parameters = [] if is_error else inspect.signature(public).parameters.values()
    optional = {own.name for own in parameters if own.default is not own.empty}
    assert not {name, *optional} - words_beside(name)


@pytest.mark.parametrize("name", COMMAND_LINE.commands)
def test_a_command_is_documented_with_its_options(name):
    assert name in PAGES["command-line.md"]
    options = [own for own in COMMAND_LINE.commands[name].params if own.param_type_name == "option"]
    assert not {flag for option in options for flag in option.opts} - words_beside(name)
