"""The languages that OKT reads. To add one, give it an entry here and depend on `tree-sitter-NAME`."""

from typing import NamedTuple

_SLASHES = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_DOCSTRING = r"""(?<![^\n])[ \t]*[rRuU]?(?:\"{3}.*?(?:\"{3}|\Z)|'{3}.*?(?:'{3}|\Z))"""


class Syntax(NamedTuple):
    suffixes: tuple[str, ...]  # of its source files
    comment: str  # a pattern, for code so broken that the grammar loses its place
    hallmark: str  # a pattern that tells it from languages whose grammars take the same programs


# Where programs fit two languages equally well, the earlier is inferred.
LANGUAGES = {
    "java": Syntax((".java",), _SLASHES, r"\b(public|boolean|String|System)\b"),
    "python": Syntax((".py",), rf"#[^\n]*|{_DOCSTRING}", r"\b(def|elif|range|input)\b|(?<![.\w])print\("),
    "c": Syntax((".c", ".h"), _SLASHES, r"#\s*include\s*<\w+\.h>"),
    "cpp": Syntax((".cpp", ".cc", ".cxx", ".hpp", ".h"), _SLASHES, r"std::|using namespace|#\s*include\s*<\w+>"),
    "javascript": Syntax((".js", ".mjs", ".cjs"), _SLASHES, r"\bfunction\b|\b(let|const) \w+ =|=>|\bconsole\."),
}
SOURCE_SUFFIXES = frozenset(suffix for syntax in LANGUAGES.values() for suffix in syntax.suffixes)
