"""sweep.toml: recording a sweep's settings, and taking them up again.

The keys are the names of the command's flags, and their values pass through its parser, so that a
new flag is recorded, and checked, with no change here.
"""

import platform
import tomllib
from argparse import Action, Namespace
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import tomli_w

from gadsim import __version__
from gadsim.checks import listed, one_of, warn

_FILE_FORMAT = 1
_LIBRARIES = ("numpy", "scipy", "numba", "pandas", "matplotlib", "seaborn")
# These say where and how a sweep runs, and change nothing that it writes.
_UNRECORDED = ("out", "cache", "n_jobs", "scheduler", "progress")


def with_config(typed: Namespace) -> Namespace:
    """Every option: as typed, else as in the --config file, else its default."""
    defaults = {name: flag.default for name, flag in typed.flags.items()}
    stored = {} if typed.config is None else _read(typed)
    return Namespace(**{"versions": {}} | defaults | stored | vars(typed))


def versions(losses: Mapping[str, Any]) -> dict[str, str]:
    """What else the files depend on: the libraries, and the code of each MODULE:NAME loss."""
    own = {text: loss.identity[1] for text, loss in losses.items() if not isinstance(loss, str)}
    libraries = {name: version(name) for name in _LIBRARIES}
    return {"gadsim": __version__, "python": platform.python_version()} | libraries | own


def check_versions(options: Namespace, current: Mapping[str, str]) -> None:
    """Warn if the file was written with other code than is about to run."""
    changes = [
        f"{name} {then} (now {current[name]})"
        for name, then in options.versions.items()
        if current.get(name, then) != then
    ]
    if changes:
        warn(f"{options.config} was written with {listed(changes)}, so the results may differ")


def recorded(options: Namespace, current: Mapping[str, str]) -> str:
    """The text of sweep.toml."""
    settings = {name: getattr(options, name) for name in options.flags if name not in _UNRECORDED}
    # With dotted keys and no table, a line that a user adds at the end is a setting.
    lines = [f"versions.{tomli_w.dumps({name: text})}" for name, text in current.items()]
    return (
        f"# Repeat this with: gadsim sweep --config sweep.toml\nfile_format = {_FILE_FORMAT}\n"
        f"{''.join(lines)}\n"
        + tomli_w.dumps({name: value for name, value in settings.items() if value is not None})
    )


def _read(typed: Namespace) -> dict[str, Any]:
    try:
        stored = tomllib.loads(Path(typed.config).expanduser().read_text("utf-8-sig"))
        _check_format(stored.pop("file_format", _FILE_FORMAT))
        if not isinstance(found := stored.pop("versions", {}), dict):
            raise ValueError(f"versions must be a table, got {found!r}")
        settings = {"versions": found}
        for key, value in stored.items():
            name = one_of("each key", key.replace("-", "_"), typed.flags)
            settings[name] = _parsed(typed, typed.flags[name], value)
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise ValueError(f"--config {typed.config}: {reason}") from error
    return settings


def _check_format(number: object) -> None:
    if number != _FILE_FORMAT:
        is_newer = isinstance(number, int) and number > _FILE_FORMAT
        remedy = "; a newer gadsim wrote it, so upgrade" if is_newer else ""
        raise ValueError(f"file_format must be {_FILE_FORMAT}, got {number!r}{remedy}")


def _parsed(typed: Namespace, flag: Action, value: Any) -> Any:
    """A value as if it had been typed after its flag."""
    if flag.nargs == 0:
        if not isinstance(value, bool):
            raise ValueError(f"{flag.dest} must be true or false, got {value!r}")
        return value
    name, words = flag.option_strings[0], list(_words(flag.dest, value))
    if len(words) == 1:
        return getattr(typed.parser.parse_args([f"{name}={words[0]}"]), flag.dest)
    if flag.nargs is None:
        raise ValueError(f"{flag.dest} must be a single value, got {value!r}")
    return getattr(typed.parser.parse_args([name, *words]), flag.dest)


def _words(key: str, value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _words(key, item)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield str(value)
    else:
        raise ValueError(f"{key} must hold numbers or text, got {value!r}")
