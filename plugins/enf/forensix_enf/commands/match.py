"""`forensix enf match`. Heavy imports are deferred until it runs."""

from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path, readable=False)


class _VariadicReferenceCommand(click.Command):
    """Lets `--reference` take every name up to the next option, as a shell's glob gives them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        expanded: list[str] = []
        for word in args:
            follows_reference = expanded[-2:-1] == ["--reference"] or "".join(
                expanded[-1:]
            ).startswith("--reference=")
            expanded += (
                ["--reference", word] if follows_reference and not word.startswith("-") else [word]
            )
        return super().parse_args(ctx, expanded)


@click.command("match", cls=_VariadicReferenceCommand)
@click.argument("recording", type=PATH)
@click.option(
    "--reference",
    "references",
    type=PATH,
    multiple=True,
    required=True,
    metavar="LOG_OR_RECORDING...",
    help="Grid frequency logs (also zipped), recordings of the mains, or directories of them.",
)
@click.option(
    "--timezone",
    metavar="ZONE",
    help="The zone of the answer, and of logs that state none: Europe/Berlin, UTC.",
)
@click.option(
    "--log-timezone", metavar="ZONE", help="The zone of logs whose heading is ambiguous or wrong."
)
@click.option(
    "--date-order",
    type=click.Choice(["dmy", "mdy", "ymd"], case_sensitive=False),
    help="For dates such as 01/02/2024.",
)
@click.option(
    "--start", metavar="TIME", help="When a reference without dates begins: 2024-08-19T14:30:00."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def match_recording(
    recording: Path, references: tuple[Path, ...], as_json: bool, **clock: Any
) -> None:
    """Find when a recording was made, by its hum.

    The exit status is 0 whether or not it could be dated.

    Example: forensix enf match interview.m4a --reference logs/*.csv --timezone Europe/London
    """
    from threading import Thread

    from forensix_enf.analyzers.dating.files import list_reference_files, prefetch_hashes

    # Hashing a year of log takes as long as the imports and the recording's analysis together.
    hashing = Thread(target=prefetch_hashes, args=[list_reference_files(references)], daemon=True)
    hashing.start()

    from forensix.engine.fingerprints import identify_file
    from forensix.results import SCHEMA
    from forensix.utils.serialization import encode_json
    from forensix_enf.analyzers.dating.inference import date_features
    from forensix_enf.analyzers.dating.recording import analyze_recording
    from forensix_enf.analyzers.dating.report import build_sections
    from forensix_enf.analyzers.dating.sources import read_references
    from forensix_enf.settings import ClockOptions

    options = ClockOptions.from_strings(**clock)
    features, findings = analyze_recording(recording)
    hashing.join()
    dating = date_features(features, findings, read_references(references, options))
    if as_json:
        file = identify_file(recording)
        click.echo(encode_json({"schema": SCHEMA, "file": file, **dating.to_details()}))
    else:
        from forensix.rendering.terminal.sections import print_sections

        print_sections(build_sections(dating))
