"""The generated folder, laid out for an SDK."""

from collections.abc import Mapping
from pathlib import Path

from cgcompile.c import reserved
from cgcompile.c.signature import Signature
from cgcompile.model.errors import OptionError
from cgcompile.version import __version__

# For each SDK: the folder of the C, and the template of each file that describes the package.
_LAYOUTS = {
    "arduino": ("src/", {"library.properties": "arduino.properties.j2"}),
    "platformio": ("src/", {"library.json": "platformio.json.j2"}),
    "zephyr": ("", {"zephyr/module.yml": "zephyr.yml.j2", "CMakeLists.txt": "zephyr.cmake.j2"}),
    "esp-idf": ("", {"CMakeLists.txt": "esp-idf.cmake.j2"}),
}


def check_folder(folder: Path, package: str | None) -> None:
    """Refuse a folder that would silently replace a part of the SDK."""
    name = folder.resolve().name
    if package and name in reserved.folders(package):
        raise OptionError(f"a folder called {name!r} would replace {package}'s own component: choose another")


def laid_out(files: Mapping[str, str], signature: Signature) -> Mapping[str, str]:
    """The files by their paths in the folder that `--package` asks for."""
    if signature.job.options.package is None:
        return files
    from cgcompile.c.render import render  # a cached model with no package is written without loading Jinja

    folder, templates = _LAYOUTS[signature.job.options.package]
    sources = {folder + name: text for name, text in files.items() if name.endswith((".c", ".h"))}
    return sources | {
        path: render(f"packages/{template}", signature, version=__version__) for path, template in templates.items()
    }
