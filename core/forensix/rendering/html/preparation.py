"""Loading the renderers takes half a second, which can pass while a worker analyses a file."""

import threading
from functools import cache

_TEMPLATES = ("page.html", "report.html", "content.html", "sections.html", "index.html")
_STYLE_SHEETS = ("style.css", "index.css")
_lock = threading.Lock()  # concurrent imports of one package can see it half initialised


def start_preparation() -> None:
    """Run `prepare_rendering` in a thread. Call it again before rendering, to wait for that."""
    threading.Thread(target=prepare_rendering).start()


def prepare_rendering() -> None:
    with _lock:
        _load_renderers()


@cache
def _load_renderers() -> None:
    from forensix.rendering.html import index, report, templating  # noqa: F401

    templating.compile_templates(*_TEMPLATES, *_STYLE_SHEETS)
