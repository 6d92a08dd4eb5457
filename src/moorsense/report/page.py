"""Render HTML pages from the templates, with every text escaped."""

from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from moorsense import __version__
from moorsense.outputs import written_whole

_LOADER = jinja2.PackageLoader("moorsense.report")
_TEMPLATES = jinja2.Environment(
    loader=_LOADER, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
)


def rendered(template: str, **content: Any) -> str:
    """Return the HTML of one of the files in templates/."""
    return _TEMPLATES.get_template(template).render(version=__version__, **content)


def write_page(template: str, path: Path, **content: Any) -> None:
    """Write a page as one file that holds Plotly itself, and so needs no network."""
    page = rendered(template, **{"plotly": Markup(get_plotlyjs())} | content)
    with written_whole(path) as draft:
        draft.write_text(page, encoding="utf-8")
