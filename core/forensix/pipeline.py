"""The analysis entry point: from a file to its report."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from forensix.context import select_device
from forensix.engine import fingerprints, runner
from forensix.engine.audio_tracks import TrackRuns
from forensix.engine.correlation import correlate_results
from forensix.engine.loader import format_installation_advice, list_installed_plugins, load_plugins
from forensix.engine.overview import AudioOverviewReader
from forensix.engine.redaction import withhold_location, withhold_prompts
from forensix.engine.runner import Detector
from forensix.errors import PLUGIN_EXCEPTIONS, UsageError, format_error
from forensix.media import Media, decode_streams
from forensix.media.metadata import MetadataReader
from forensix.results import Case, FileRecord, Report, Result, Run
from forensix.settings import Overrides, build_core_settings, list_path_settings
from forensix.utils.serialization import encode_json

FILE_CHANGED_ERROR = (
    "the file changed during the analysis, as when a copy is still running; analyse it again"
)
_METADATA_READER, _OVERVIEW_READER = (".metadata", None), (".overview", None)  # not plugin names


class Pipeline:
    """Plugins with their settings and models, loaded once for any number of files.

    The arguments are those of `forensix.analyze`.
    """

    def __init__(
        self,
        plugins: Sequence[str] | None = None,
        *,
        models: Mapping[str, str | Path] | None = None,
        settings: Overrides | None = None,
        device: str = "auto",
    ) -> None:
        loaded = load_plugins(plugins)
        if not loaded:
            raise UsageError(f"no plugin to run. {format_installation_advice()}")
        self._names = [plugin.name for plugin in loaded]
        models, settings, installed = models or {}, settings or {}, list_installed_plugins()
        if unused := [name for name in models if name not in self._names]:
            raise UsageError(f"a model is given for {', '.join(unused)}, which is not being run")
        self._not_run = [name for name in installed if name not in self._names]
        core_settings = build_core_settings(settings, installed)
        self._case = Case(core_settings.case, core_settings.item, core_settings.examiner)
        self._include_location = core_settings.include_location
        self._include_prompts = core_settings.include_prompts
        self._audio_track, self._video_track = core_settings.audio_track, core_settings.video_track
        self._device = device = select_device(device)
        self._detectors: dict[str, Detector] = {}
        self._runs: dict[str, Run] = {}
        self._load_failures: dict[str, Result] = {}
        for plugin in loaded:
            try:
                detector = Detector.create(plugin, settings, device)
                detector = detector.with_model(models.get(plugin.name))
                self._runs[plugin.name] = detector.build_run_record()
                self._detectors[plugin.name] = detector
            except UsageError:
                raise
            except PLUGIN_EXCEPTIONS as error:
                self._load_failures[plugin.name] = runner.build_failure_result(error)

    @cached_property
    def setup(self) -> dict[str, Any]:
        """Every input of a report except the file, by description. It determines the results."""
        versions = fingerprints.get_versions()
        del versions["python"]
        parts: dict[str, Any] = {f"the version of {name}": v for name, v in versions.items()}
        parts |= {
            "the case": self._case,
            "the plugins": self._names,
            "the setting include_location": self._include_location,
            "the setting include_prompts": self._include_prompts,
            "the settings audio_track and video_track": (self._audio_track, self._video_track),
            "the code of forensix": fingerprints.compute_source_sha256("forensix"),
        }
        for name, detector in self._detectors.items():
            run = self._runs[name]
            source_sha256 = fingerprints.compute_source_sha256(detector.plugin.package)
            # Input files count by name and content, so that a moved directory has the same setup.
            path_keys = list_path_settings(detector.plugin.settings_type)
            settings = {key: value for key, value in run.settings.items() if key not in path_keys}
            inputs = sorted((Path(path).name, sha256) for path, sha256 in run.inputs.items())
            parts |= {
                f"the code of {name}": (run.version, source_sha256),
                f"the model of {name}": run.model and run.model.sha256,
                f"the settings of {name}": (settings, inputs, run.seed, run.device),
                f"the pretrained models of {name}": runner.list_available_downloads(run),
            }
        for name, failure in self._load_failures.items():
            parts[f"the state of {name}"] = failure.summary
        return parts

    @cached_property
    def setup_sha256(self) -> str:
        return hashlib.sha256(encode_json(self.setup).encode()).hexdigest()

    def analyze(self, path: str | os.PathLike[str], *, full: bool = False) -> Report:
        """Return the report on the file `path`. A failure is recorded in it, not raised.

        With `full`, the report also holds key frames, an audio overview and track hashes.
        """
        initial_state = fingerprints.read_file_state(path)
        executor = ThreadPoolExecutor(1)
        hashing = executor.submit(fingerprints.identify_file, path, full)
        executor.shutdown(wait=False)
        empty_report = Report(
            file=FileRecord(os.fspath(path)), case=self._case, versions=fingerprints.get_versions()
        )
        try:
            media = Media(
                path,
                audio_track=self._audio_track,
                video_track=self._video_track,
                device=self._device,
            )
            report = self._examine_media(media, full, empty_report)
        except Exception as error:  # one file's failure must not end a batch
            report = replace(empty_report, error=format_error(error))
        report = replace(report, file=hashing.result())
        if fingerprints.read_file_state(path) != initial_state:
            report = replace(empty_report, error=FILE_CHANGED_ERROR)
        if not self._include_prompts:
            report = withhold_prompts(report)
        return report if self._include_location else withhold_location(report)

    def _examine_media(self, media: Media, full: bool, report: Report) -> Report:
        """Return `report` with the results of all detectors and the description of `media`."""
        metadata = MetadataReader(media, full)
        runs = {name: TrackRuns.plan(detector, media) for name, detector in self._detectors.items()}
        readers = {key: reader for each in runs.values() for key, reader in each.readers.items()}
        readers[_METADATA_READER] = metadata.needs, metadata.read
        if full:
            overview = AudioOverviewReader(media)
            readers[_OVERVIEW_READER] = overview.needs, overview.read
        features, observations = decode_streams(media, readers)
        features[_METADATA_READER].result()  # raises the reader's exception
        results = self._load_failures | {
            name: replace(each.build_result(features), run=self._runs[name])
            for name, each in runs.items()
        }
        audio_tracks = {index for _, index in readers}
        results = {name: results[name] for name in self._names}
        return replace(
            report,
            results=results,
            combined=correlate_results(results),
            observations=[*observations, *metadata.list_observations(audio_tracks)],
            media=metadata.build_record(observations),
            audio_overview=features[_OVERVIEW_READER].result() if full else None,
            key_frames=metadata.key_frames,
            not_run=self._not_run,
            audio_track=self._audio_track,
            video_track=self._video_track,
            setup_sha256=self.setup_sha256,
        )
