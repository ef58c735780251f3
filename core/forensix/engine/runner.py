"""Runs a plugin's hooks in order. Analysis, training and evaluation all use `Detector`."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import msgspec

from forensix.bundles import CARD, Bundle, Trained
from forensix.context import Context, select_device
from forensix.dataset import Example, Item, Outcome
from forensix.downloads import get_downloads_directory
from forensix.engine import validation
from forensix.engine.loader import Plugin, list_installed_plugins, load_plugin
from forensix.errors import (
    PLUGIN_EXCEPTIONS,
    ForensixError,
    NotApplicableError,
    UsageError,
    format_error,
)
from forensix.media import AudioBlock, Frame, Media, Needs, read_media
from forensix.media.subscriptions import Reader
from forensix.results import ErrorRate, Result, Run
from forensix.sections import Section, Table, Text
from forensix.settings import Overrides, build_core_settings, build_settings, list_input_files
from forensix.utils import progress
from forensix.utils.files import get_cached_sha256
from forensix.utils.serialization import convert_to_json_types

REPORT_FAILURE_TITLE = "The evidence could not be laid out"


@dataclass(frozen=True)
class Detector:
    """A plugin bound to its context, with one typed method for each processing hook."""

    plugin: Plugin
    context: Context[Any]

    @classmethod
    def create(
        cls, plugin: Plugin | str, overrides: Overrides | None = None, device: str = "cpu"
    ) -> Self:
        """Validate the settings in `overrides` and return a detector without a model."""
        plugin = load_plugin(plugin) if isinstance(plugin, str) else plugin
        installed = list_installed_plugins() if overrides else []  # the scan takes 10 ms
        core_settings = build_core_settings(overrides or {}, installed)
        context = Context(
            build_settings(plugin.settings_type, overrides or {}, f"{plugin.name}."),
            seed=core_settings.seed,
            device=select_device(device),
            is_device_automatic=device == "auto",
            kernels=plugin.kernels,
        )
        return cls(plugin, context)

    def with_context(self, **changes: Any) -> Self:
        """Return a copy whose context has the given fields replaced."""
        return replace(self, context=replace(self.context, **changes))

    def with_method(self, method: str | None = None, epochs: int | None = None) -> Self:
        """Return a copy that trains `method`, by default the plugin's first."""
        name, methods = self.plugin.name, self.plugin.methods
        if not methods:
            raise UsageError(f"{name} has nothing to train")
        if method not in (None, *methods):
            raise UsageError(f"{name} has no method {method}; it has {', '.join(methods)}")
        return self.with_context(method=method or methods[0], epochs=epochs)

    def with_model(self, model: Bundle | str | Path | None = None) -> Self:
        """Return a copy that predicts with `model`.

        `model` is a bundle, a bundle's directory or the name of a shipped model. The default is
        the first shipped model, if there is one.
        """
        plugin = self.plugin
        if model is None:
            if not plugin.models:
                return self
            model = Bundle.load(next(iter(plugin.models.values())))
        if not isinstance(model, Bundle):
            directory = Path(model).expanduser()
            if not (directory / CARD).exists():
                directory = plugin.models.get(str(model), directory)
            if not (directory / CARD).is_file():
                raise UsageError(f"{directory} is not a model: it has no {CARD}")
            model = Bundle.load(directory)
        card = model.card
        if card.plugin != plugin.name:
            raise UsageError(f"the model {model.name} is for {card.plugin}, not {plugin.name}")
        if plugin.has_hook("register_methods") and card.method not in plugin.methods:
            raise ForensixError(f"this version of {plugin.name} has no method {card.method}")
        return self.with_context(model=model, method=card.method)

    def create_reader(self, media: Media) -> tuple[Needs, Reader[Any]]:
        """Return what to decode from `media`, and the function that turns it into features."""
        needs = validation.validate_needs(self._call_hook("needs", media=media), media)
        return needs, partial(self._read_features, media)

    def extract_features(self, media: Media) -> Any:
        """Run `needs`, `extract` and `featurize` on `media`, in a decoding pass of their own."""
        return read_media(media, *self.create_reader(media))

    def predict_result(self, features: Any) -> Result:
        try:
            result = self._call_hook("predict", features=features)
        except NotApplicableError as error:
            return build_failure_result(error)
        return validation.require_type(result, Result, "the value of `predict`")

    def build_result(self, features: Future[Any]) -> Result:
        """Run `predict` and `report`. An exception becomes a result with the status `error`."""
        try:
            result = _clip_score(self.predict_result(features.result()), self.context.model)
            validated = validation.validate_result(result)
        except PLUGIN_EXCEPTIONS as error:
            return build_failure_result(error)
        return msgspec.structs.replace(validated, sections=self._build_sections(result))

    def select_items(self, items: Sequence[Item]) -> Sequence[Item]:
        return self._call_hook("select", items=items) if self.plugin.has_hook("select") else items

    def augment_items(self, items: Sequence[Item]) -> Sequence[Item]:
        return self._call_hook("augment", items=items) if self.plugin.has_hook("augment") else items

    def train_model(self, examples: Sequence[Example]) -> Trained:
        trained = self._call_hook("train", examples=examples)
        return validation.require_type(trained, Trained, "the value of `train`")

    def compute_error_rates(
        self, outcomes: Sequence[Outcome], data: str
    ) -> list[ErrorRate | Table]:
        """Return the plugin's own measures of `outcomes`. `data` describes the test set."""
        return list(self._call_hook("evaluate", outcomes=outcomes, data=data) or ())

    def build_run_record(self) -> Run:
        """Return the versions, settings and hashes needed to reproduce this detector's results."""
        plugin, context = self.plugin, self.context
        model_record = None
        if model := context.model:
            model_record = model.record
            shipped = [directory.resolve() for directory in plugin.models.values()]
            if model.directory and model.directory not in shipped:
                model_record = msgspec.structs.replace(model_record, folder=str(model.directory))
        return Run(
            distribution=plugin.distribution,
            version=plugin.version,
            purpose=plugin.summary,
            description=plugin.description,
            settings=convert_to_json_types(context.settings),
            seed=context.seed,
            device=context.device,
            model=model_record,
            pretrained={download.name: download.sha256 for download in plugin.downloads},
            inputs={str(p): get_cached_sha256(p) for p in list_input_files(context.settings)},
            questions=list(plugin.questions),
        )

    def _call_hook(self, hook: str, **arguments: Any) -> Any:
        return self.plugin.call_hook(hook, context=self.context, **arguments)

    def _read_features(self, media: Media, decoded: Iterator[Frame | AudioBlock]) -> Any:
        material = self._call_hook("extract", media=media, decoded=decoded)
        if not self.plugin.has_hook("featurize"):
            return material
        return self._call_hook("featurize", material=material)

    def _build_sections(self, result: Result) -> list[Section]:
        """Run `report`. A failure is reported in place of the sections, and keeps the verdict."""
        if result.status == "not_applicable" and not result.exhibits:
            return []
        try:
            return validation.validate_sections(self._call_hook("report", result=result) or ())
        except PLUGIN_EXCEPTIONS as error:
            cause = format_error(error)
            progress.emit_warning(f"the report sections of {self.plugin.name} are missing: {cause}")
            return [Text(REPORT_FAILURE_TITLE, convert_to_json_types(cause))]


def build_failure_result(error: BaseException) -> Result:
    """Return a `not_applicable` or `error` result whose summary is the message of `error`."""
    if isinstance(error, NotApplicableError):
        try:
            details = convert_to_json_types(error.details)
            return Result(status="not_applicable", summary=str(error), details=details)
        except TypeError as conversion_error:
            error = conversion_error
    return Result(status="error", summary=format_error(error))


def list_available_downloads(run: Run) -> list[str]:
    """Return the pretrained models of `run` that are in the cache or among its input files."""
    input_hashes = set(run.inputs.values())
    return [
        name
        for name, sha256 in run.pretrained.items()
        if sha256 in input_hashes or (get_downloads_directory() / name).exists()
    ]


def _clip_score(result: Result, model: Bundle | None) -> Result:
    """Clip a log10 likelihood ratio to ±log10(n + 1), the most that n validation files support."""
    if model is None or result.scale != "log10_lr" or result.score is None:
        return result
    sample_count = max([model.card.data.files, *(rate.samples for rate in model.card.error_rates)])
    limit = round(math.log10(sample_count + 1), 2)
    return msgspec.structs.replace(result, score=min(max(result.score, -limit), limit))
