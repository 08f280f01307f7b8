"""Keyword arguments as the command line's flags."""

from collections.abc import Mapping

# The flags of one letter, by the keyword that stands for each.
LETTERS = {"output": "-o", "define": "-D", "include": "-I"}
# These take a list as one word with commas. The others are repeated.
JOINED = {"inputs", "outputs", "registers", "interval"}


def flags(options: Mapping[str, object]) -> list[str]:
    """Each flag is one word, so that no value can be taken for another flag."""
    return [word for name, value in options.items() for word in _words(name, value)]


def _words(name: str, value: object) -> list[str]:
    flag = LETTERS.get(name, "--" + name.replace("_", "-"))
    match value:
        case None | False:
            return []
        case True:
            return [flag]
        case Mapping():
            return [f"{flag}={key}={item}" for key, item in value.items()]
        case [low, high] if name == "input_range":
            return [f"{flag}={low}..{high}"]
        case [*items] if name in JOINED:
            return [f"{flag}={','.join(map(str, items))}"]
        case [*items]:
            return [f"{flag}={item}" for item in items]
        case _:
            return [f"{flag}={value}"]
