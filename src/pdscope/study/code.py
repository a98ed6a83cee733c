"""The key of a class or function: a digest of every definition in the package that it can reach.

Names are followed through the syntax tree, from definition to definition and across imports. So an edit
changes the keys of the steps that could run the edited code, and of no others. Comments, docstrings, layout
and the annotations of functions do not count. The templates and library versions that are reached do.
"""

import ast
import importlib.metadata
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from pdscope.core.digests import digest, digest_of
from pdscope.study.files import PACKAGE

Name = tuple[str, str]  # a module, and a name in it
_EVERYTHING, _ON_IMPORT = "*", ""  # stand for a whole module, and for its statements that define no name

_DISTRIBUTIONS = {
    "cv2": ("opencv-contrib-python", "opencv-contrib-python-headless"),
    "dateutil": ("python-dateutil",),
    "PIL": ("pillow",),
    "sklearn": ("scikit-learn",),
}
_PLUMBING = {"filelock", "pydantic", "pydantic_core", "rich", "threadpoolctl", "typer"}  # shapes no result


@cache
def code_key(target: Any) -> str:
    names = reachable(target.__module__, target.__qualname__)
    own = {name for name in names if _source_file(name[0])}
    imported = {module.partition(".")[0] for module, _ in names - own} | {"numpy", "scipy"}
    imported -= sys.stdlib_module_names | _PLUMBING
    libraries = [each for name in imported for each in _DISTRIBUTIONS.get(name, (name,))]
    templates = [_templates(folder) for folder in sorted({module.rpartition(".")[0] for module, _ in own})]
    definitions = {":".join(name): _definition(*name)[0] for name in own}
    return digest_of(target.__qualname__, definitions, templates, versions(*sorted(libraries)))


def reachable(module: str, name: str = _EVERYTHING) -> set[Name]:
    """The names that a definition uses, directly or not, in the package and in the libraries."""
    found: set[Name] = set()
    waiting = {(module, name)}
    while waiting:
        found |= waiting
        waiting = {
            used for each in waiting if _source_file(each[0]) for used in _definition(*each)[1]
        } - found
    return found


def versions(*libraries: str) -> dict[str, str]:
    """The versions of those of the libraries that are installed."""
    return {library: version for library in libraries if (version := _version(library))}


def clear_stale_numba_cache() -> None:
    """Numba's cache sees a change to a function's own file, but not to what it inlines from another."""
    for index in PACKAGE.rglob("__pycache__/*.nbi"):
        module = ".".join([*index.parents[1].relative_to(PACKAGE.parent).parts, index.name.partition(".")[0]])
        files = {file for name, _ in reachable(module) if (file := _source_file(name))}
        with suppress(OSError):  # the installation is not ours to change
            if any(file.stat().st_mtime > index.stat().st_mtime for file in files):
                index.unlink()


@cache
def _version(library: str) -> str | None:
    with suppress(importlib.metadata.PackageNotFoundError):
        return importlib.metadata.version(library)
    return None


@cache
def _source_file(module: str) -> Path | None:
    file = PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py")
    return file if module.startswith("pdscope.") and file.is_file() else None


@cache
def _templates(package: str) -> list[str]:
    return [
        digest(file) for file in sorted(PACKAGE.parent.joinpath(*package.split(".")).glob("templates/[!.]*"))
    ]


@cache
def _statements(module: str) -> dict[str, list[ast.stmt]]:
    """A module's top-level statements, by the name that each defines."""
    found: dict[str, list[ast.stmt]] = defaultdict(list)
    for statement in ast.parse(Path(str(_source_file(module))).read_bytes()).body:
        if isinstance(statement, ast.ImportFrom):
            for alias in statement.names:
                found[alias.asname or alias.name].append(ast.ImportFrom(statement.module, [alias], 0))
        elif not (isinstance(statement, ast.If) and ast.unparse(statement.test) == "TYPE_CHECKING"):
            for name in _defined_by(statement):
                found[name].append(statement)
    return dict(found)


def _defined_by(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
        case ast.Assign(targets=[ast.Name(id=name)]):
            return [name]
        case ast.Assign(targets=[ast.Tuple(elts=names)]) if all(isinstance(each, ast.Name) for each in names):
            return [ast.unparse(each) for each in names]
        case ast.Import(names=aliases):
            return [alias.asname or alias.name.partition(".")[0] for alias in aliases]
    return [_ON_IMPORT]


@cache
def _definition(module: str, name: str) -> tuple[str, set[Name]]:
    """The digest of a definition's syntax tree, and the names that it uses itself."""
    statements = _statements(module)
    if name == _EVERYTHING:
        return "", {(module, each) for each in statements}
    used = {(module, _ON_IMPORT)}

    def tree(node: Any) -> Any:
        if isinstance(node, list):
            return [tree(each) for each in node if not _is_docstring(each)]
        if not isinstance(node, ast.AST):
            return repr(node)
        if isinstance(node, ast.Name) and node.id in statements:
            used.add((module, node.id))
        elif isinstance(node, ast.Import | ast.ImportFrom):
            used.update(_imported(node))
        ignored = ("ctx", "annotation" if isinstance(node, ast.arg) else "returns")
        fields = (field for field in node._fields if field not in ignored and getattr(node, field) != [])
        return [type(node).__name__, {field: tree(getattr(node, field)) for field in fields}]

    return digest_of(tree(statements.get(name, []))), used


def _imported(statement: ast.Import | ast.ImportFrom) -> Iterator[Name]:
    for alias in statement.names:
        if isinstance(statement, ast.Import):
            yield alias.name, _EVERYTHING
        elif _source_file(submodule := f"{statement.module}.{alias.name}"):
            yield submodule, _EVERYTHING
        else:
            yield str(statement.module), alias.name


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
