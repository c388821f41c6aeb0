"""A hash of the source behind each stage, found by reading imports and running none."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import okt_core
from flows.graph import PIPELINES
from okt_core import layout
from okt_core.files import whole

LIBRARY = Path(okt_core.__file__).parent


def fingerprints(library: Path = LIBRARY) -> dict[str, str]:
    stages = sorted((library / "stages").glob("[!_]*.py"))
    return {stage.stem: digest(sources(stage, library), library) for stage in stages}


def write_fingerprints() -> None:
    with whole(layout.FINGERPRINTS) as draft:
        draft.mkdir()
        for stage, fingerprint in fingerprints().items():
            (draft / stage).write_text(fingerprint + "\n")


def code_version() -> str:
    """One hash of all that a coordinator and its workers must share: the stages, the flows and the graph."""
    flows = Path(__file__).parent
    parts = [
        *fingerprints().values(),
        digest(flows.glob("*.py"), flows),
        digest(filter(Path.exists, PIPELINES), Path()),
    ]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]


def sources(module: Path, library: Path) -> set[Path]:
    """The module, the library's modules that it imports at any depth, and their assets."""
    found, waiting = set(), {module}
    while waiting:
        found |= waiting
        waiting = {imported for path in waiting for imported in imports(path, library)} - found
    return found | {asset for path in found for asset in assets(path)}


@cache
def imports(module: Path, library: Path) -> set[Path]:
    names = []
    for node in statements(ast.parse(module.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            # In `from a import b`, either may be the module.
            names += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
    paths = {library.parent / f"{name.replace('.', '/')}.py" for name in names if name.startswith(f"{library.name}.")}
    return set(filter(Path.exists, paths))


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
    lines = (f"{path.relative_to(root).as_posix()} {hashlib.sha256(path.read_bytes()).hexdigest()}" for path in files)
    return hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest()
