"""Settings from a YAML file and `--set`, checked against what each plugin declares."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import msgspec

from forensix.errors import ForensixError, UsageError
from forensix.utils import limits
from forensix.utils.files import list_visible_files, read_text

if TYPE_CHECKING:
    import yaml

Overrides = Mapping[str, Any]
"""Values by dotted key, such as `{"seed": 1, "enf.nominal_hz": 50}`, or nested by plugin."""

_PATH_MARKER = object()
InputPath = Annotated[str, _PATH_MARKER]
"""The type of a setting that names an input file or directory. Reports record their hashes."""


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """Subclass this with typed fields and defaults; `Annotated[..., msgspec.Meta]` sets limits."""


class CoreSettings(Settings, frozen=True):
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] = 0
    case: str | None = None
    item: str | None = None
    examiner: str | None = None
    include_location: bool = False
    include_prompts: bool = False
    audio_track: Annotated[int, msgspec.Meta(ge=0)] | None = None
    """The index of the only audio track to examine; by default all are."""
    video_track: Annotated[int, msgspec.Meta(ge=0)] | None = None
    """The index of the video track to examine; by default the file's default track."""


def read_overrides(config: Path | None, assignments: Iterable[str] = ()) -> dict[str, Any]:
    """Read the YAML file `config`, then apply the `KEY=VALUE` strings in `assignments`."""
    overrides = _read_config(config) if config else {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise UsageError(f"--set {assignment}: write it as PLUGIN.KEY=VALUE")
        overrides[key.strip()] = value.strip()
    return overrides


def flatten_overrides(overrides: Overrides) -> dict[str, Any]:
    """Rewrite `{"enf": {"nominal_hz": 50}}` with dotted keys, and path objects as strings."""
    flat: dict[str, Any] = {}
    for key, value in overrides.items():
        if isinstance(value, Mapping) and "." not in key:
            flat |= {f"{key}.{name}": item for name, item in value.items()}
        else:
            flat[key] = value
    return {key: _convert_paths(value) for key, value in flat.items()}


def build_core_settings(overrides: Overrides, plugins: Collection[str]) -> CoreSettings:
    """Return the core's settings. Rejects keys whose prefix is none of the installed `plugins`."""
    overrides = flatten_overrides(overrides)
    for key in overrides:
        prefix, dot, _ = key.partition(".")
        if dot and prefix not in plugins:
            installed = ", ".join(plugins) or "none"
            raise UsageError(f"unknown setting {key}: no plugin {prefix} (installed: {installed})")
    return build_settings(CoreSettings, {k: v for k, v in overrides.items() if "." not in k})


def build_settings[T: Settings](
    settings_type: type[T], overrides: Overrides, prefix: str = ""
) -> T:
    """Create `settings_type` from the keys of `overrides` that start with `prefix`."""
    types = {prefix + field.name: field.type for field in msgspec.structs.fields(settings_type)}
    given = {k: v for k, v in flatten_overrides(overrides).items() if k.startswith(prefix)}
    if unknown := [key for key in given if key not in types]:
        known = ", ".join(types) or "none"
        raise UsageError(f"unknown setting {', '.join(unknown)} (known: {known})")
    values = {k.removeprefix(prefix): _convert_value(k, v, types[k]) for k, v in given.items()}
    try:
        return settings_type(**values)
    except (TypeError, ValueError) as error:
        raise UsageError(f"settings {prefix}*: {error}") from error


def get_setting_description(field: msgspec.structs.FieldInfo) -> str:
    """Return the text of the field's `Meta(description=...)` annotations."""
    annotations = getattr(field.type, "__metadata__", ())
    return " ".join(getattr(item, "description", None) or "" for item in annotations).strip()


def list_path_settings(settings_type: type[Settings]) -> list[str]:
    """Return the names of the fields whose type includes `InputPath`."""
    return [f.name for f in msgspec.structs.fields(settings_type) if _includes_input_path(f.type)]


def list_input_files(settings: Settings) -> Iterator[Path]:
    """Yield the files that `InputPath` settings name, and those in the directories they name."""
    for name in list_path_settings(type(settings)):
        value = getattr(settings, name)
        for text in filter(None, value if isinstance(value, list | tuple) else [value]):
            path = Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser can raise)
            with suppress(OSError):  # the plugin reports an unusable path
                files = list_visible_files(path) if path.is_dir() else [path]
                yield from filter(Path.is_file, files)


def _includes_input_path(annotation: Any) -> bool:
    return annotation is _PATH_MARKER or any(map(_includes_input_path, get_args(annotation)))


def _convert_paths(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_convert_paths(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _convert_value(key: str, value: Any, value_type: Any) -> Any:
    """Convert `value` to `value_type`. A string setting keeps `no` and `007` as they are."""
    messages = []
    for candidate in _parse_candidates(value):
        try:
            return msgspec.convert(candidate, value_type, strict=False)
        except msgspec.ValidationError as error:
            messages.append(str(error))
    raise UsageError(f"setting {key} cannot be {value!r}: {messages[0]}")


def _parse_candidates(value: Any) -> Iterator[Any]:
    """Yield the interpretations of `value` in order of preference: null, itself, YAML, a list."""
    import yaml

    from forensix.utils import safe_yaml

    if value in ("", "~", "null"):
        yield None
    yield value
    if isinstance(value, str):
        with suppress(yaml.YAMLError, ValueError):
            yield safe_yaml.load_yaml(value)
        yield [value]


def _read_config(path: Path) -> dict[str, Any]:
    import yaml

    from forensix.utils import safe_yaml

    try:
        text = read_text(path, limits.MAX_SETTINGS_BYTES)
        safe_yaml.check_yaml(text)
        root = yaml.compose(text, yaml.SafeLoader)
    except ForensixError as error:
        raise UsageError(str(error)) from error
    except yaml.YAMLError as error:
        raise UsageError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from error
    if root is None:
        return {}
    if not isinstance(root, yaml.MappingNode):
        raise UsageError(f"{path}: expected `PLUGIN:` lines with `KEY: VALUE` lines under them")
    overrides: dict[str, Any] = {}
    for key, node in _iterate_entries(root):
        location = f"{path}, line {node.start_mark.line + 1}"
        if key in overrides:
            raise UsageError(f"{location}: {key} is set twice")
        items = node.value if isinstance(node, yaml.SequenceNode) else [node]
        if not all(isinstance(item, yaml.ScalarNode) for item in items):
            raise UsageError(f"{location}: {key} takes a value or a list of values")
        texts = [item.value for item in items]
        overrides[key] = texts if isinstance(node, yaml.SequenceNode) else texts[0]
    return overrides


def _iterate_entries(root: yaml.MappingNode) -> Iterator[tuple[str, yaml.Node]]:
    for key, node in root.value:
        if node.id == "mapping":
            yield from ((f"{key.value}.{name.value}", value) for name, value in node.value)
        elif node.value != "":  # a heading whose settings are all commented out
            yield str(key.value), node
