"""Whether a name belongs to C or to an SDK. The lists are in reserved.toml."""

import re
import tomllib
from functools import cache
from importlib import resources


@cache
def _lists(table: str) -> dict[str, list[str]]:
    text = (resources.files(__package__) / "reserved.toml").read_text(encoding="utf-8")
    return {key: words.split() for key, words in tomllib.loads(text)[table].items()}


def owner(model: str, package: str | None, is_filter: bool) -> str | None:
    """What a model of this name would clash with, in words. None if the name is free."""
    groups = {"always": "a standard C header or the runtime"}
    if is_filter:
        groups["filter"] = f"the C library's {model}_init"
    if package:
        sdks = ("arduino", "esp-idf") if package == "platformio" else (package,)  # its usual frameworks
        groups |= dict.fromkeys(("package", *sdks), f"a header, module or macro of a build with {package}")
    for group, words in groups.items():
        if re.fullmatch("|".join(_lists("models")[group]), model, re.IGNORECASE):
            return words
    return None


@cache
def constants() -> frozenset[str]:
    """The macros and enumerators that a firmware's other headers may define."""
    return frozenset[str]().union(*_lists("constants").values())


def folders(package: str) -> list[str]:
    """The names of the SDK's own components, if it names a component after its folder."""
    return _lists("folders").get(package, [])
