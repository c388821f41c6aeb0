"""A hash of what each stage depends on and DVC cannot watch: its source, and files that may or may not be there."""

import ast
import hashlib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib.util import find_spec, resolve_name
from operator import attrgetter
from os.path import normpath
from pathlib import Path
from typing import Any

import okt_core
from flows.workspace.graph import PIPELINES, Stages
from okt_core import layout
from okt_core.errors import OktError
from okt_core.files import atomic_write
from okt_core.params import Params
from okt_core.tracers.settings import locate_tracer
lazy from okt_core.logs.readers.finding import sheets_beside

LIBRARY = Path(okt_core.__file__).parent


def write_fingerprints(params: Params, stages: Stages) -> None:
    if (start := params.generator.start_from) and is_within(Path(start), layout.MODELS):
        raise OktError(f"generator.start_from: each run replaces {start}, so none would be up to date. Name a copy.")
    with atomic_write(layout.FINGERPRINTS) as draft:
        draft.mkdir()
        for name, code in fingerprints(tracer=tracer_file(params.tracer.name)).items():
            contents = map(content_digest, untracked_inputs(stages.get(name, {}), params))
            (draft / name).write_text(" ".join([code, *contents]) + "\n", newline="\n")


def fingerprints(library: Path = LIBRARY, tracer: Path | None = None) -> dict[str, str]:
    """Found by reading imports, and running none. No import leads to `tracer`, the file that params.yaml names."""
    hashes = {}
    for stage in sorted((library / "stages").glob("[!_]*.py")):
        files = sources(stage, library)
        hashes[stage.stem] = digest(files, library)
        if tracer and library / "tracers" / "tracer.py" in files:
            hashes[stage.stem] += " " + digest([tracer], tracer.parent)
    return hashes


def untracked_inputs(entry: Mapping[str, Any], params: Params) -> list[Path]:
    """A stage's `meta.optional_deps` that exist, and what its `meta.path_params` name outside its `deps`."""
    meta = entry.get("meta", {})
    values = [attrgetter(key)(params) for key in meta.get("path_params", [])]
    named = [Path(each) for value in values if value for each in (value if isinstance(value, list) else [value])]
    paths = [*map(Path, meta.get("optional_deps", [])), *named]
    paths = [path for path in paths if path.exists() and not is_within(path, *map(Path, entry["deps"]))]
    return paths + [sheet.path for path in paths if path in params.log.paths for sheet in sheets_beside(path)]


def is_within(path: Path, *folders: Path) -> bool:
    return any(Path(normpath(path.absolute())).is_relative_to(folder.absolute()) for folder in folders)


def tracer_file(name: str) -> Path:
    try:
        spec = find_spec(locate_tracer(name)[0])
    except ImportError, ValueError:
        spec = None
    if not (spec and spec.origin):
        raise OktError(f"tracer.name: there is no tracer {name!r}. Use dkt, dkvmn, akt, or my_package.module:Class.")
    return Path(spec.origin)


def code_version(tracer: str) -> str:
    """One hash of all that a coordinator and its workers must share: the stages, the flows and the graph."""
    flows = Path(__file__).parents[1]
    parts = [
        *fingerprints(tracer=tracer_file(tracer)).values(),
        digest(LIBRARY.glob("tracers/*.py"), LIBRARY),  # loaded by name, so no import leads to them
        digest(flows.rglob("*.py"), flows),
        digest(filter(Path.exists, PIPELINES), Path()),
    ]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]


def sources(module: Path, library: Path) -> set[Path]:
    """The module, the library's modules that it imports at any depth, their packages, and their assets."""
    found, waiting = set(), {module}
    while waiting:
        found |= waiting
        waiting = {imported for path in waiting for imported in imports(path, library)} - found
    # Python runs the library's own __init__.py too. That leads to the whole API, but only when asked for a name.
    found |= set(library.glob("__init__.py"))
    return found | {asset for path in found for asset in assets(path)}


@cache
def imports(module: Path, library: Path) -> set[Path]:
    """Lazy ones count like any other."""
    package = ".".join(module.parent.relative_to(library.parent).parts)
    files = []
    for node in statements(ast.parse(module.read_bytes())):
        if isinstance(node, ast.Import):
            files += [file_of(alias.name, library) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            # In `from a import b`, either may be the module.
            files += [file_of(f"{origin}.{alias.name}", library) or file_of(origin, library) for alias in node.names]
    if b"iter_modules" in module.read_bytes():  # a registry, which imports whatever lies beside it
        files += module.parent.glob("*.py")
    packages = [folder / "__init__.py" for folder in module.parents if library in folder.parents]
    return {file for file in [*files, *packages] if file and file.exists()}


def file_of(name: str, library: Path) -> Path | None:
    path = library.parent.joinpath(*name.split("."))
    files = (path / "__init__.py", path.with_suffix(".py")) if path.is_relative_to(library) else ()
    return next(filter(Path.is_file, files), None)


def statements(node: ast.AST) -> Iterator[ast.AST]:
    """Like ast.walk, but much quicker for staying out of expressions."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield child
            yield from statements(child)


@cache
def assets(module: Path) -> set[Path]:
    """The files other than Python in a module's package, if the module has a way to reach them."""
    if not any(word in module.read_bytes() for word in (b"__file__", b"PackageLoader", b"resources")):
        return set()
    files = module.parent.rglob("[!.]*")
    return {path for path in files if path.is_file() and path.suffix != ".py" and "__pycache__" not in path.parts}


def digest(files: Iterable[Path], root: Path) -> str:
    """Of source files, whose lines may end in CRLF in one checkout and LF in another."""
    texts = {path.relative_to(root).as_posix(): path.read_bytes().replace(b"\r\n", b"\n") for path in files}
    return combined({name: hashlib.sha256(text).hexdigest() for name, text in texts.items()})


def content_digest(path: Path) -> str:
    """Of a file or a folder of any size, less what is hidden in it."""
    if path.is_dir():
        return combined({child.name: content_digest(child) for child in path.glob("[!.]*") if child.exists()})
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def combined(hashes: Mapping[str, str]) -> str:
    return hashlib.sha256(repr(sorted(hashes.items())).encode()).hexdigest()
