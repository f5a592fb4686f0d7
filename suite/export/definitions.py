"""The source of one of the user's functions or classes, with its outside names as another module has them."""

import ast
import contextlib
import inspect
import sys
import textwrap
from types import FunctionType, ModuleType
from typing import Any, Protocol

from pybench.runners.compiler.analyses import names
from pybench.runners.compiler.frontend.source import as_defined, drop_needless_passes
from pybench.runners.compiler.syntax import Comprehension, dotted
from pybench.runners.failures import Unsupported

_LIBRARIES = {"numpy", "scipy", "pandas", "numba", "jax", "jaxlib", "dace", "torch", *sys.stdlib_module_names}
_DROPPED_DECORATORS = ("pybench", "numba", "jax", "dace")
_COPIED_FROM_PYBENCH = ("runners.compiler.library.", "runners.failures")  # for the state of a Generator
_MISSING = object()


class Namespace(Protocol):
    def named(self, value: Any, wish: str) -> str: ...

    def default(self, value: Any) -> str: ...


def is_users(value: Any) -> bool:
    """A module, function or class that an exported package cannot count on importing."""
    if isinstance(value, FunctionType):
        home = value.__globals__.get("__name__", "")
    else:
        home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    if not isinstance(value, FunctionType | type | ModuleType) or not isinstance(home, str):
        return False
    top, _, rest = home.partition(".")
    is_bundled = rest.startswith("kernels.") and rest.count(".") == 2
    is_own = top == "pybench" and not (is_bundled or rest.startswith(_COPIED_FROM_PYBENCH))
    file = getattr(sys.modules.get(home), "__file__", None) or ".py"
    return home == "__main__" or not (is_own or top in _LIBRARIES or not file.endswith(".py"))


def definition_text(value: FunctionType | type, name: str, namespace: Namespace) -> str:
    node: ast.FunctionDef | ast.ClassDef
    if isinstance(value, FunctionType):
        node = as_defined(value)
        node.decorator_list = []  # the caller has the decorated value, and copies that
        cells = zip(value.__code__.co_freevars, value.__closure__ or (), strict=True)
        outside = value.__globals__ | {variable: cell.cell_contents for variable, cell in cells}
        node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
    else:
        node, outside = _class_definition(value), dict(vars(sys.modules[value.__module__]))
    node.name = name
    _Renamer(outside, namespace).visit(node)
    if isinstance(value, FunctionType) and isinstance(node, ast.FunctionDef):
        # As they were evaluated, perhaps from names that have changed since.
        keywords = {key: _parsed(namespace.default(x)) for key, x in (value.__kwdefaults__ or {}).items()}
        node.args.defaults = [_parsed(namespace.default(default)) for default in value.__defaults__ or ()]
        node.args.kw_defaults = [keywords.get(arg.arg) for arg in node.args.kwonlyargs]
    return ast.unparse(ast.fix_missing_locations(node))


def _class_definition(kind: type) -> ast.ClassDef:
    with contextlib.suppress(OSError, TypeError):
        (node,) = ast.parse(textwrap.dedent(inspect.getsource(kind))).body
        if isinstance(node, ast.ClassDef):
            return node
    if fields := getattr(kind, "_fields", None):  # made by a call of namedtuple
        defaults = tuple(getattr(kind, "_field_defaults", {}).values())
        made = f"__import__('collections').namedtuple({kind.__name__!r}, {fields}, defaults={defaults})"
        return _class_in(f"class _({made}): pass")
    raise Unsupported(
        f"the source of the class {kind.__name__} cannot be read. Define it with `class`, in a file"
    )


def _class_in(text: str) -> ast.ClassDef:
    (node,) = ast.parse(text).body
    assert isinstance(node, ast.ClassDef)
    return node


class _Renamer(ast.NodeTransformer):
    def __init__(self, outside: dict[str, Any], namespace: Namespace) -> None:
        self._outside, self._namespace = outside, namespace
        self._hidden: frozenset[str] = frozenset()

    def visit(self, node: ast.AST) -> Any:
        hidden = self._hidden
        if isinstance(node, ast.FunctionDef):
            node.returns = None
            node.decorator_list = [each for each in node.decorator_list if not self._is_dropped(each)]
        if isinstance(node, names.Closure | Comprehension):
            declared = (x for x in ast.walk(node) if isinstance(x, ast.Global))
            self._hidden |= names.local(node) - {name for each in declared for name in each.names}
        result = super().visit(node)
        self._hidden = hidden
        drop_needless_passes(node)
        return result

    def visit_arg(self, node: ast.arg) -> ast.AST:
        node.annotation = None
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        """A dataclass needs an annotation for each field, and understands them as text."""
        written = node.annotation
        is_special = ast.unparse(written).partition("[")[0].endswith(("ClassVar", "InitVar", "KW_ONLY"))
        node.annotation = (
            getattr(written, "value", written) if is_special else ast.Constant(ast.unparse(written))
        )
        return self.generic_visit(node)

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> ast.AST:
        """What a function imports for itself from the user's modules is copied like any other name."""
        found = {"__name__": self._outside.get("__name__"), "__package__": self._outside.get("__package__")}
        home = getattr(node, "module", None) or node.names[0].name
        if not getattr(node, "level", 0) and home.partition(".")[0] in _LIBRARIES:
            return node
        exec(ast.unparse(node), found)
        self._outside |= found
        return ast.Pass()

    visit_ImportFrom = visit_Import

    def visit_Name(self, node: ast.Name | ast.Attribute) -> ast.AST:
        value = self._value_of(node)
        if value is _MISSING:
            return self.generic_visit(node)
        if dotted(node) == "__file__" or (isinstance(value, ModuleType) and is_users(value)):
            raise Unsupported(
                f"the code uses {dotted(node)} itself, which a copy would lack. Pass data as arguments"
            )
        return _parsed(self._namespace.named(value, dotted(node).rpartition(".")[2]))

    visit_Attribute = visit_Name

    def _value_of(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Name) and node.id not in self._hidden and isinstance(node.ctx, ast.Load):
            return self._outside.get(node.id, _MISSING)
        if isinstance(node, ast.Attribute):
            owner = self._value_of(node.value)
            if isinstance(owner, ModuleType) and (is_users(owner) or owner.__name__ in _DROPPED_DECORATORS):
                return range if node.attr == "prange" else getattr(owner, node.attr, _MISSING)
        return _MISSING

    def _is_dropped(self, decorator: ast.expr) -> bool:
        value = self._value_of(getattr(decorator, "func", decorator))
        home = str(getattr(value, "__module__", ""))
        return not is_users(value) and home.partition(".")[0] in _DROPPED_DECORATORS


def _parsed(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body
