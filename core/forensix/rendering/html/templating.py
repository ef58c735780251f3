"""The Jinja environment, in which every value is escaped."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from forensix.utils.formatting import escape_control_characters, format_time_range


def render_template(template: str, **values: Any) -> str:
    return _get_environment().get_template(template).render(**values)


def compile_templates(*templates: str) -> None:
    """Compile `templates` ahead of their first use."""
    for template in templates:
        _get_environment().get_template(template)


@cache
def _get_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("forensix.rendering.html"),
        autoescape=True,
        finalize=lambda value: (
            value if isinstance(value, Markup) else escape_control_characters(value)
        ),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals["format_time_range"] = format_time_range
    return environment
