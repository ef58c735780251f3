"""The `forensix` command: parse, call the library, render. Heavy imports wait for their command."""

import os
import shlex
import sys
from collections.abc import Callable, Iterable
from contextlib import closing, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import forensix
from forensix.errors import PLUGIN_EXCEPTIONS, ForensixError, UsageError, format_error
from forensix.utils import progress
from forensix.utils.cpu import ONE_BLAS_THREAD, retain_freed_memory

if TYPE_CHECKING:
    from forensix.engine.loader import Plugin
    from forensix.sections import Section

PATH = click.Path(path_type=Path, readable=False)


class MainGroup(click.Group):
    """Adds the plugins' own commands, and turns an error into one line and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        from forensix.engine.loader import list_installed_plugins, load_plugins

        others = [name for name in list_installed_plugins() if name not in self.commands]
        providers = [p for p in load_plugins(others) if p.error or p.has_hook("register_commands")]
        return [*self.commands, *(plugin.name for plugin in providers)]

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name in self.commands:
            return self.commands[name]
        from forensix.engine.loader import list_installed_plugins, load_plugin

        return build_plugin_command(load_plugin(name)) if name in list_installed_plugins() else None

    def invoke(self, ctx: click.Context) -> Any:
        from forensix.rendering.terminal.console import TerminalListener, print_message

        os.environ.update(ONE_BLAS_THREAD | dict(os.environ))
        retain_freed_memory()
        try:
            with progress.use_listener(TerminalListener()):
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly
        except (ForensixError, OSError) as error:
            print_message("Error", format_error(error), "bold red")
            ctx.exit(2 if isinstance(error, UsageError) else 1)


def build_plugin_command(plugin: Plugin) -> click.Command:
    """Return the group of a plugin's subcommands, or a command that reports why it is broken."""
    try:
        return click.Group(plugin.name, plugin.commands, help=plugin.summary)
    except PLUGIN_EXCEPTIONS as error:
        cause = format_error(error)

    def raise_load_error(arguments: tuple[str, ...]) -> None:
        raise ForensixError(cause)

    catch_all = click.Argument(["arguments"], nargs=-1, type=click.UNPROCESSED)
    settings = {"ignore_unknown_options": True}
    return click.Command(
        plugin.name, settings, raise_load_error, [catch_all], help=f"Broken: {cause}"
    )


def add_run_options[CommandT: Callable[..., None]](command: CommandT) -> CommandT:
    """Add the options of every command that runs plugins."""
    devices = click.Choice(["auto", "cpu", "cuda"])
    click.option("--device", type=devices, default="auto", show_default=True)(command)
    click.option("--config", type=PATH, metavar="FILE.yaml", help="Settings from a file.")(command)
    return debug_option(set_option(command))


def parse_models(ctx: click.Context, _: click.Parameter, pairs: Iterable[str]) -> dict[str, str]:
    models = dict(pair.partition("=")[::2] for pair in pairs)
    if not all(models.values()):
        raise click.BadParameter(f"expected PLUGIN=DIR, got {' '.join(pairs)!r}")
    return models


def parse_plugin_names(
    ctx: click.Context, _: click.Parameter, lists: Iterable[str]
) -> list[str] | None:
    return ",".join(lists).replace(",", " ").split() if lists else None


def enable_debugging(ctx: click.Context, _: click.Parameter, is_enabled: bool) -> None:
    if is_enabled:
        from forensix.engine.loader import DEBUG_VARIABLE

        os.environ[DEBUG_VARIABLE] = "1"  # worker processes inherit it


set_option = click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="PLUGIN.KEY=VALUE",
    help="One setting; wins over --config. `forensix plugins NAME` lists them.",
)
plugins_option = click.option(
    "--plugins",
    multiple=True,
    callback=parse_plugin_names,
    metavar="A,B",
    help="The detectors to run.  [default: all installed]",
)
debug_option = click.option(
    "--debug",
    is_flag=True,
    expose_value=False,
    callback=enable_debugging,
    help="Print the traceback of a plugin that fails.",
)
model_option = click.option(
    "--model",
    "models",
    multiple=True,
    callback=parse_models,
    metavar="PLUGIN=DIR",
    help="Use this model in place of the shipped one.",
)


def print_sections(sections: Iterable[Section]) -> None:
    from forensix.rendering.terminal import sections as renderer

    renderer.print_sections(sections)


@click.group(cls=MainGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(forensix.__version__, prog_name="forensix")
@debug_option
def main() -> None:
    """Audio and video forensics.

    \b
    Examples:
      forensix analyze clip.mp4
      forensix analyze clip.mp4 --plugins camera_model,enf --json
      forensix train camera_model references/ --out lab
    """


@main.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@plugins_option
@model_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line for each file.")
@click.option("--details", is_flag=True, help="Add the evidence: tables and plots.")
@click.option("--out", type=PATH, metavar="DIR", help="Write HTML and JSON reports, and an index.")
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Files at a time.  [default: one for each core, up to 8]",
)
@click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
@click.option(
    "--timeout",
    "timeout_seconds",
    type=click.IntRange(1, 10**6),
    default=120,
    show_default=True,
    metavar="SECONDS",
    help="Fail a file whose analysis makes no progress for this long.",
)
@add_run_options
def analyze(
    paths: tuple[str, ...],
    as_json: bool,
    details: bool,
    out: Path | None,
    jobs: int | None,
    cluster: str | None,
    assignments: tuple[str, ...],
    config: Path | None,
    **request_options: Any,
) -> None:
    """Run detectors on files, or on the media in directories.

    The exit status is 0 whatever the verdicts, 1 if a file or plugin failed, 2 for wrong usage.

    \b
    Examples:
      forensix analyze clip.mp4 --plugins camera_model,enf
      forensix analyze evidence/ --out reports --set case=2027/14
      forensix analyze evidence/ --json > results.jsonl
      forensix analyze clip.mp4 --model camera_model=lab --details
    """
    from forensix.batch.messages import Request
    from forensix.batch.output import print_outcomes
    from forensix.batch.runner import analyze_files
    from forensix.settings import read_overrides

    settings, fingerprint = read_overrides(config, assignments), bool(out) or not as_json
    request = Request(settings=settings, full=bool(out), fingerprint=fingerprint, **request_options)
    with closing(
        analyze_files(paths, request, output_directory=out, jobs=jobs, cluster=cluster)
    ) as outcomes:
        failed = print_outcomes(outcomes, as_json=as_json, details=details, output_directory=out)
    sys.exit(int(failed))


@main.command()
@click.argument("a", type=PATH)
@click.argument("b", type=PATH, required=False)
@click.option(
    "--reference",
    type=PATH,
    metavar="DIR",
    help="Compare A's structure and encoder settings with one device's recordings.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--out", type=PATH, metavar="DIR", help="Write the comparison as HTML and JSON.")
def compare(
    a: Path, b: Path | None, reference: Path | None, as_json: bool, out: Path | None
) -> None:
    """Relate two files and list what B changed, or compare A with reference recordings.

    \b
    Examples:
      forensix compare original.mp4 repost.mp4
      forensix compare clip.mp4 --reference phone/
    """
    from forensix.batch.output import save_comparison
    from forensix.utils.files import check_output_directory

    if out:
        check_output_directory(out)
    comparison = forensix.compare(a, b, reference=reference)
    if out:
        save_comparison(comparison, out)
    if as_json:
        click.echo(comparison.to_json())
    else:
        print_sections(comparison.sections)


@main.command()
@click.argument("file", type=PATH)
@click.option("--keyframes", is_flag=True, help="Full-size frames, for reverse image search.")
@click.option("--findings", is_flag=True, help="A short excerpt around each finding.")
@click.option("--hidden", is_flag=True, help="The frames and audio that an edit list hides.")
@click.option("--out", type=PATH, required=True, metavar="DIR", help="The output directory.")
@plugins_option
@model_option
@add_run_options
def extract(
    file: Path,
    keyframes: bool,
    findings: bool,
    hidden: bool,
    out: Path,
    assignments: tuple[str, ...],
    config: Path | None,
    **options: Any,
) -> None:
    """Write parts of a file, to look at and listen to.

    \b
    Examples:
      forensix extract clip.mp4 --keyframes --out frames
      forensix extract clip.mp4 --findings --plugins enf --out excerpts
    """
    from forensix.batch.extraction import extract_parts
    from forensix.batch.messages import Request
    from forensix.settings import read_overrides

    request = Request(settings=read_overrides(config, assignments), **options)
    parts = {"keyframes": keyframes, "findings": findings, "hidden": hidden}
    for path in extract_parts(file, out, request, **parts):
        click.echo(click.format_filename(path))


@main.command()
@click.argument("directory", type=PATH, metavar="DIR")
@click.option("--pdf", type=PATH, required=True, metavar="FILE", help="The document to write.")
@click.option(
    "--case",
    type=PATH,
    metavar="FILE.yaml",
    help="Request, item numbers, custody notes and opinion.  [default: DIR/case.yaml]",
)
def report(directory: Path, pdf: Path, case: Path | None) -> None:
    """Write one case report over the results that `analyze --out DIR` stored.

    \b
    Example:
      forensix report reports --case case.yaml --pdf case.pdf
    """
    from forensix.batch.case_report import write_case_report

    item_count = write_case_report(directory, pdf, case)
    click.echo(f"Wrote {click.format_filename(pdf)} ({item_count} item{'s' * (item_count != 1)})")


@main.command()
@click.argument("reports", type=PATH, nargs=-1, required=True, metavar="REPORT.json|DIR...")
@click.option("--file", metavar="PATH", help="The evidence, or its directory, if it has moved.")
@model_option
@set_option
def verify(
    reports: tuple[Path, ...],
    file: str | None,
    models: dict[str, str],
    assignments: tuple[str, ...],
) -> None:
    """Check reports' hashes and pages, repeat their analyses, and name any difference.

    The exit status is 1 unless every report is verified.

    \b
    Examples:
      forensix verify reports/
      forensix verify reports/clip.mp4-3f2a9c1b04de.json
    """
    from forensix.batch.output import print_verification
    from forensix.batch.verification import verify_reports
    from forensix.settings import read_overrides

    verifications = verify_reports(reports, file, models, read_overrides(None, assignments))
    is_verified = [print_verification(verification) for verification in verifications]
    sys.exit(int(not all(is_verified)))


@main.command()
@click.argument("plugin")
@click.argument("dataset", type=PATH)
@click.option("--out", type=PATH, required=True, metavar="DIR", help="Where the model goes.")
@click.option("--method", metavar="NAME", help="`forensix plugins NAME` lists them.")
@click.option(
    "--epochs", type=click.IntRange(min=1), metavar="N", help="Train no longer than this."
)
@click.option("--terms", metavar="TEXT", help="The data's terms of use, for the model's card.")
@add_run_options
def train(assignments: tuple[str, ...], config: Path | None, **request: Any) -> None:
    """Train a plugin's model on labelled files.

    DATASET is a directory with a subdirectory for each class, or a CSV of file, label and group.

    \b
    Example:
      forensix train camera_model references/ --out lab
    """
    from forensix.engine.inventory import describe_card
    from forensix.settings import read_overrides

    bundle = forensix.train(settings=read_overrides(config, assignments), **request)
    print_sections(describe_card(bundle.card))
    option = shlex.quote(f"{request['plugin']}={click.format_filename(request['out'])}")
    click.echo(f"Use it with: forensix analyze FILE --model {option}")


@main.command()
@click.argument("plugin")
@click.argument("dataset", type=PATH)
@click.option("--model", metavar="DIR", help="The model to measure.  [default: the shipped one]")
@click.option("--method", metavar="NAME", help="Cross-validate this method instead.")
@click.option(
    "--folds", type=click.IntRange(min=2), metavar="N", help="Cross-validate, in N folds."
)
@click.option("--split", is_flag=True, help="Train once, on 80% of the sources; test on the rest.")
@click.option("--platforms", is_flag=True, help="Also test simulated WhatsApp and YouTube copies.")
@click.option("--by", multiple=True, metavar="COLUMN", help="Break down by this dataset column.")
@click.option("--out", type=PATH, metavar="DIR", help="Write figures, scores and plots here.")
@click.option("--epochs", type=click.IntRange(min=1), metavar="N", help="For cross-validation.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as one JSON object.")
@add_run_options
def evaluate(
    as_json: bool, assignments: tuple[str, ...], config: Path | None, **request: Any
) -> None:
    """Measure a plugin on labelled files.

    Cross-validation trains a model for each fold (five by default), with whole sources held out.

    \b
    Examples:
      forensix evaluate enf clips/
      forensix evaluate enf clips/ --method svm
    """
    from forensix.engine.inventory import build_rate_table
    from forensix.settings import read_overrides
    from forensix.utils.serialization import encode_json

    with redirect_stdout(sys.stderr):
        evaluation = forensix.evaluate(settings=read_overrides(config, assignments), **request)
    if as_json:
        click.echo(encode_json(evaluation))
    else:
        rate_table = build_rate_table("Measured", evaluation.rates)
        print_sections([rate_table, *evaluation.build_tables(request["by"])])
    sys.exit(int(bool(evaluation.unknown_labels)))


@main.command()
@click.argument("plugin")
@click.argument("dataset", type=PATH)
@click.option("--out", type=PATH, required=True, metavar="DIR", help="The output directory.")
@click.option("--method", metavar="NAME", help="`forensix plugins NAME` lists them.")
@add_run_options
def features(assignments: tuple[str, ...], config: Path | None, **request: Any) -> None:
    """Export the features of labelled files as NumPy archives."""
    from forensix.settings import read_overrides
    from forensix.training.features import export_features

    index_path = export_features(settings=read_overrides(config, assignments), **request)
    click.echo(f"Wrote {click.format_filename(index_path)}")


@main.command()
@click.argument("name", required=False)
def plugins(name: str | None) -> None:
    """List the installed plugins, or show one's settings and methods."""
    from forensix.engine.inventory import build_plugin_table, describe_plugin

    print_sections(describe_plugin(name) if name else [build_plugin_table()])


@main.command()
@click.argument("name", required=False, metavar="[fetch | PLUGIN | DIR]")
@click.option("--out", type=PATH, metavar="DIR", help="Fetch into this directory, not the cache.")
def models(name: str | None, out: Path | None) -> None:
    """List the shipped models, show a model's card, or fetch the pretrained ones.

    \b
    Examples:
      forensix models fetch
      forensix models enf
    """
    from forensix.engine.inventory import build_model_table, describe_models, fetch_pretrained

    if name == "fetch":
        print_sections([fetch_pretrained(out)])
    elif out:
        raise click.UsageError("--out goes with `forensix models fetch`")
    else:
        print_sections(describe_models(name) if name else [build_model_table()])


@main.command("new-plugin")
@click.argument("name")
@click.option("--out", type=PATH, default=".", metavar="DIR", help="Where its directory goes.")
@click.option(
    "--template",
    type=click.Choice(["audio", "video"]),
    default="audio",
    show_default=True,
    help="What the plugin examines.",
)
def new_plugin(name: str, out: Path, template: str) -> None:
    """Write a small working plugin, with tests, to start from.

    \b
    Example:
      forensix new-plugin clipping
    """
    from forensix import scaffold

    directory = shlex.quote(click.format_filename(scaffold.create_plugin(name, out, template)))
    click.echo(f"Wrote {directory}. Its README says how to install and test it.")


@main.command()
def schema() -> None:
    """Print the JSON Schema of a report."""
    import json

    from forensix.results import build_json_schema

    click.echo(json.dumps(build_json_schema(), indent=1))


if __name__ == "__main__":
    main(prog_name="forensix")
