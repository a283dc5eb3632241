"""The layout of --help: commands grouped by job, and an example at the end of each page."""

import textwrap
from typing import Any

from typer.core import TyperCommand, TyperGroup

_EXAMPLE = "Example:"


class GroupedByJob(TyperGroup):
    """Lists each command under its `rich_help_panel`, which Typer ignores in plain help."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        jobs: dict[str, list[tuple[str, str]]] = {}
        commands: dict[str, Any] = dict(self.commands)
        width = max(map(len, commands))  # so that the summaries of all jobs line up
        for name, command in commands.items():
            summary = command.help.partition("\n\n")[0]
            jobs.setdefault(command.rich_help_panel, []).append((name.ljust(width), summary))
        for job, rows in jobs.items():
            with formatter.section(job):
                formatter.write_dl(rows)


class WithExample(TyperCommand):
    """Prints a docstring's closing "Example:" paragraph last, and unwrapped so that it can be pasted."""

    def __init__(self, *args: Any, **settings: Any) -> None:
        description, _, example = settings["help"].partition(f"\n\n{_EXAMPLE}")
        super().__init__(*args, **settings | {"help": description})
        self.example = textwrap.dedent(example).strip()

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """As Typer's, but without the Python type that it prints after an argument's name."""
        sections: dict[str, list[tuple[str, str]]] = {"argument": [], "option": []}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                sections[parameter.param_type_name].append((record[0].partition(" <")[0], record[1]))
        for kind, rows in sections.items():
            if rows:
                with formatter.section(f"{kind.title()}s"):
                    formatter.write_dl(rows)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        if self.example:
            formatter.write(f"\n{_EXAMPLE}\n{textwrap.indent(self.example, '  ')}\n")
