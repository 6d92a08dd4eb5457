"""Fill the reference pages from the source, and typeset the equations, when MkDocs builds the manual."""

import html
import re

import typer
from latex2mathml.converter import convert

import moorsense
from moorsense.cli import app


def commands(group, parent=None, name="moorsense"):
    """Yield a section for each command, with its own help."""
    context = group.context_class(group, info_name=name, parent=parent, terminal_width=82)
    if not hasattr(group, "commands"):
        title = context.command_path.removeprefix("moorsense ")
        yield f"## {title}\n\n<pre><code>{html.escape(group.get_help(context))}</code></pre>\n"
        return
    for own_name, command in group.commands.items():
        yield from commands(command, context, own_name)


def exports():
    """Yield a directive of mkdocstrings for each function and class that the package exports."""
    for name in sorted(moorsense.__all__, key=lambda name: (name[0].isupper(), name)):
        if module := getattr(getattr(moorsense, name), "__module__", None):
            yield f"::: {module}.{name}\n"


def on_page_markdown(markdown, **_):
    """Expand the two markers, and turn each math block into MathML, which needs no script."""
    if "<!-- commands -->" in markdown:
        return markdown.replace("<!-- commands -->", "\n".join(commands(typer.main.get_command(app))))
    if "<!-- exports -->" in markdown:
        return markdown.replace("<!-- exports -->", "\n".join(exports()))
    return re.sub(
        r"```math\n(.*?)\n```",
        lambda block: f"<div>{convert(block[1], display='block')}</div>",
        markdown,
        flags=re.DOTALL,
    )
