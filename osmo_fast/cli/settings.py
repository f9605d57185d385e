"""Options from a TOML file. They become arguments that come before the user's own, and get the same checks."""

import tomllib
from argparse import Action, ArgumentParser, BooleanOptionalAction
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from osmo_fast.cli.messages import Parser
from osmo_fast.io.text import read_text


def add_settings(parser: ArgumentParser) -> None:
    parser.add_argument("--settings", type=Path, metavar="TOML", help="a file of these options; those given here win")


def with_settings(arguments: Sequence[str], commands: Mapping[str, ArgumentParser]) -> list[str]:
    finder = Parser(prog="osmo", add_help=False)
    add_settings(finder)
    path = finder.parse_known_args(arguments)[0].settings
    if path is None or arguments[0] not in commands:
        return list(arguments)
    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path}: {error}") from None
    known = {name: _options(parser) for name, parser in commands.items()}
    sections = {name: table.pop(name) for name in commands if isinstance(table.get(name), dict)}
    shared = _checked(table, {key: action for options in known.values() for key, action in options.items()}, f"{path}")
    sections = {name: _checked(section, known[name], f"{path}, [{name}]") for name, section in sections.items()}
    options, chosen = known[arguments[0]], shared | sections.get(arguments[0], {})
    words = [word for key, value in chosen.items() if key in options for word in _words(options[key], key, value, path)]
    return [arguments[0], *words, f"--settings={path}", *arguments[1:]]  # which also ends a list of values


def _options(parser: ArgumentParser) -> dict[str, Action]:
    named = ((flag, action) for action in parser._actions for flag in action.option_strings)
    return {flag[2:]: action for flag, action in named if flag[:2] == "--" and flag[2:] not in ("help", "settings")}


def _checked(table: dict[str, Any], options: Mapping[str, Action], where: str) -> dict[str, Any]:
    if unknown := [key for key in table if key.replace("_", "-") not in options or key.startswith(("no-", "no_"))]:
        raise ValueError(f"{where}: there is no option {unknown[0]!r}; keys are the long options of `--help`")
    return {key.replace("_", "-"): value for key, value in table.items()}


def _words(action: Action, key: str, value: Any, path: Path) -> list[str]:
    values = value if isinstance(value, list) else [value]
    if action.nargs == 0:
        if not isinstance(value, bool):
            raise ValueError(f"{path}: `{key}` is {value!r}; write true or false")
        return [f"--{key}"] if value else [f"--no-{key}"] * isinstance(action, BooleanOptionalAction)
    if any(isinstance(one, bool | dict | list) for one in values) or (action.nargs is None and values is value):
        raise ValueError(f"{path}: `{key}` is {value!r}; write it as for --{key}")
    if action.type is Path or (key == "detector" and (path.parent / str(value)).is_dir()):
        return [f"--{key}={path.parent / Path(str(value)).expanduser()}"]
    return [f"--{key}={value}"] if action.nargs is None else [f"--{key}", *map(str, values)]
