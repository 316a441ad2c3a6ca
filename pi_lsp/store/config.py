"""Loads and validates the settings file, which the editor and the command line share."""

import os
import re
from typing import NamedTuple

from pi_lsp.base.source import open_source, text_of
from pi_lsp.base.values import Json
from pi_lsp.errors import PiLspError
from pi_lsp.formats.agents import AGENTS, OTHER_AGENTS, Agent


class CheckSetting(NamedTuple):
    """A test, build or lint command that the user defines. `command`, `fails` and `passes` are regular expressions."""

    name: str
    command: str = ""
    fails: str = ""
    passes: str = ""
    test: bool = False


class ModelPrice(NamedTuple):
    """A model's prices, in dollars for a million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float


class Config(NamedTuple):
    """The user's settings, with a warning for each invalid one. `agents_on` and `agents_off` never include Pi."""

    path: str = ""
    roots: tuple[str, ...] = ()
    auto_index: bool = True
    regex_seconds: float = 10
    tools: tuple[tuple[str, Json], ...] = ()
    checks: tuple[CheckSetting, ...] = ()
    agents: tuple[str, ...] = ()
    prices: tuple[tuple[str, ModelPrice], ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def agents_on(self) -> tuple[Agent, ...]:
        return tuple(agent for agent in OTHER_AGENTS if agent.name in self.agents)

    @property
    def agents_off(self) -> frozenset[str]:
        return frozenset(agent.name for agent in OTHER_AGENTS if agent.name not in self.agents)

    def effective_settings(self) -> Json:
        """Return every setting, including defaults. Of a table such as `tools`, only the names are listed."""
        return {
            "roots": list(self.roots),
            "agents": list(self.agents),
            "auto_index": self.auto_index,
            "regex_seconds": self.regex_seconds,
            "tools": [name for name, _ in self.tools],
            "checks": [check.name for check in self.checks],
            "prices": [name for name, _ in self.prices],
        }


_RESULT_FIELDS: Json = {"template": str, "preview_chars": int, "error_preview_chars": int}
_OPTIONAL_FIELDS: Json = {"when_any": [str], "template": str, "defaults": dict}
_TOOL_FIELDS: Json = {
    "template": str,
    "max_chars": int,
    "truncate": ("start", "middle"),
    "optional": [_OPTIONAL_FIELDS],
    "result": _RESULT_FIELDS,
}
_CHECK_FIELDS: Json = {"command": re.Pattern, "fails": re.Pattern, "passes": re.Pattern, "test": bool}
_PRICE_FIELDS: Json = dict.fromkeys(ModelPrice._fields, float)
_FIELDS: Json = {
    "roots": [str],
    "agents": [str],
    "auto_index": bool,
    "regex_seconds": float,
    "tools": dict,
    "checks": dict,
    "prices": dict,
}
_TYPE_NAMES = {str: "a string", int: "a whole number from 0", float: "a number from 0", bool: "true or false"}


def config_path() -> str:
    if path := os.environ.get("PI_LSP_CONFIG"):
        return os.path.expanduser(path)
    import platformdirs

    return os.path.join(platformdirs.user_config_dir("pi-lsp", appauthor=False), "config.toml")


def load_config(path: str) -> Config:
    """Load the settings. An invalid setting produces a warning and keeps its default."""
    if not os.path.isfile(path):
        return Config(path)
    import tomllib

    try:
        table = tomllib.loads(text_of(open_source(path)))
    except PiLspError as error:
        return Config(path, warnings=(f"{error.cause} Its settings are ignored.",))
    except ValueError as error:
        return Config(path, warnings=(f"{path} is ignored: {error}. Correct or remove it.",))
    errors: list[str] = []
    settings = _valid_table(table, _FIELDS, "", errors)
    tools = settings.pop("tools", {})
    tools = _valid_table(tools, dict.fromkeys(tools, _TOOL_FIELDS), "tools.", errors)
    rows = settings.pop("checks", {})
    rows = _valid_table(rows, dict.fromkeys(rows, _CHECK_FIELDS), "checks.", errors)
    checks = tuple(CheckSetting(name, **row) for name, row in rows.items())
    rows = settings.pop("prices", {})
    prices = tuple((model, price) for model, row in rows.items() if (price := _model_price(model, row, errors)))
    folder = os.path.dirname(os.path.abspath(path))
    roots = tuple(os.path.join(folder, os.path.expanduser(root)) for root in settings.pop("roots", ()))
    names = settings.pop("agents", [])
    agents = tuple(name for name in names if name in AGENTS)
    errors += [f"{name!r} in `agents` is not one of {', '.join(AGENTS)}" for name in names if name not in AGENTS]
    warnings = tuple(f"{path}: {error}, so it is ignored. Correct or remove it." for error in errors)
    settings |= {"tools": tuple(tools.items()), "checks": checks, "agents": agents, "prices": prices}
    return Config(path, roots, warnings=warnings, **settings)


def _model_price(model: str, row: object, errors: list[str]) -> ModelPrice | None:
    """Refuse all of a model's prices if one is wrong, since a default in its place would give a wrong estimate."""
    name = f'prices."{model}"'
    if not isinstance(row, dict) or not {"input", "output"} <= row.keys():
        example = '[prices."gpt-5.5"], with the name in quotes'
        errors.append(
            f"`{name}` needs `input` and `output`, in dollars per million tokens, under a line like {example}"
        )
        return None
    rates = _valid_table(row, _PRICE_FIELDS, f"{name}.", errors)
    if rates.keys() != row.keys():
        return None
    rates.setdefault("cache_read", rates["input"])
    rates.setdefault("cache_write", rates["input"])
    rates.setdefault("cache_write_1h", rates["cache_write"])
    return ModelPrice(**rates)


def _valid_table(table: Json, fields: Json, prefix: str, errors: list[str]) -> Json:
    valid = {}
    for key, value in table.items():
        if key not in fields:
            errors.append(f"`{prefix}{key}` is not one of the settings {', '.join(fields)}")
        elif (checked := _valid_value(value, fields[key], prefix + key, errors)) is not None:
            valid[key] = checked
    return valid


def _valid_value(value: object, shape: object, name: str, errors: list[str]) -> object:
    """Return the valid part of a value, or None. A shape is a type, a tuple of choices, or a list or dict of shapes."""
    if isinstance(shape, dict) and isinstance(value, dict):
        return _valid_table(value, shape, f"{name}.", errors)
    if isinstance(shape, list) and isinstance(value, list):
        return [valid for item in value if (valid := _valid_value(item, shape[0], name, errors)) is not None]
    if isinstance(shape, tuple) and value in shape:
        return value
    if shape is re.Pattern:
        return _valid_pattern(value, name, errors)
    right_type = type(value) is shape or (shape is float and type(value) is int)
    if right_type and (not isinstance(value, int | float) or 0 <= value < 1e9):
        return value
    errors.append(f"`{name}` must be {_describe(shape)}")
    return None


def _valid_pattern(value: object, name: str, errors: list[str]) -> str | None:
    if not isinstance(value, str):
        errors.append(f"`{name}` must be a regular expression in a string")
        return None
    try:
        re.compile(value)
    except (re.error, OverflowError, RecursionError) as error:
        errors.append(f"`{name}` is not a regular expression ({error})")
        return None
    return value


def _describe(shape: object) -> str:
    if isinstance(shape, tuple):
        return " or ".join(shape)
    if isinstance(shape, list):
        return "a list"
    return _TYPE_NAMES.get(shape, "a table") if isinstance(shape, type) else "a table"
