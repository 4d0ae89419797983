"""Digests of geovw's own code, so that nothing made by older code is taken from a cache."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from geovw.runtime.files import digest

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^( *)from (geovw[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
# No kernel reads a constant of these, and an edit to them would otherwise recompile everything.
_NOT_IN_KERNELS = ("geovw.errors", "geovw.settings", "geovw.runtime.files", "geovw.runtime.store")


@cache
def _source(module: str) -> str:
    """Empty for a package, which has no code of its own, and for a name that is no module."""
    path = _ROOT.joinpath(*module.split(".")).with_suffix(".py")
    return path.read_text("utf-8") if path.is_file() else ""


@cache
def _imports(module: str, *, in_functions: bool) -> list[str]:
    return [
        candidate
        for indent, package, names in _IMPORT.findall(_source(module))
        if in_functions or not indent
        for candidate in [package, *(f"{package}.{name}" for name in re.findall(r"\b[a-z_0-9]+\b", names))]
        if _source(candidate)
    ]


def imported_by(modules: Iterable[str], *, in_functions: bool = True, without: Iterable[str] = ()) -> list[str]:
    """Some modules, and all of geovw's that they import directly or through others."""
    found, waiting, skipped = set[str](), list(modules), set(without)
    while waiting:
        if (module := waiting.pop()) not in found and module not in skipped:
            found.add(module)
            waiting += _imports(module, in_functions=in_functions)
    return sorted(found)


def code_digest(*modules: str) -> str:
    """Changes with any code that these modules may run."""
    return digest([_source(module) for module in imported_by(modules)])


@cache
def kernel_digest(module: str) -> str:
    """Changes with a module and its global names, which are all that its kernels can see."""
    return digest([module, *map(_source, imported_by([module], in_functions=False, without=_NOT_IN_KERNELS))])
