"""Small changes to a module's syntax tree, and how one is put into the running program.

A mutant is named by its function and by the text that changes, so an edit elsewhere leaves its name alone. Messages,
annotations, patterns, default arguments and the limits named MAX are not changed.
"""

import ast
import gc
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

_OPERATORS: dict[type[ast.AST], list[type[ast.AST]]] = {
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div],
    ast.Div: [ast.Mult],
}
_OPPOSITES = [
    ("TRUE", "FALSE"),
    ("ZERO", "ONE"),
    ("I", "J"),
    ("INT", "REAL"),
    ("low", "high"),
    ("min", "max"),
    ("any", "all"),
    ("any_of", "all_of"),
    ("floor", "ceil"),
    ("equal", "implies"),
    ("first", "second"),
    ("left", "right"),
    ("lower", "upper"),
    ("stated", "asked"),
]
_NAMES = {"N": "I", "BOOL": "REAL"} | dict(_OPPOSITES) | {other: one for one, other in _OPPOSITES}
_WORDS = {"sat": "unsat", "unsat": "sat", "unknown": "unsat", "true": "false", "and": "or", "mod": "div"}
_WORDS |= {">": ">=", "=": ">=", "*": "+"}
_ORDERED = {"implies", "choice", "somewhere"}  # their last two arguments are exchanged
_WRAPPERS = {"at", "substitute", "abs", "relu", "_tightened", "_rounded"}  # their first argument takes their place
_UNCHANGED_FIELDS = {"annotation", "returns", "decorator_list", "pattern", "bases", "targets", "target"}
_SHORTEST_NAME = 24  # characters; a shorter text is named with what surrounds it


class Place(NamedTuple):
    """Where a node hangs in its tree."""

    parent: ast.AST
    field: str
    position: int | None  # if the field is a list

    def put(self, node: ast.AST) -> None:
        if self.position is None:
            setattr(self.parent, self.field, node)
        else:
            getattr(self.parent, self.field)[self.position] = node


@dataclass(frozen=True)
class Mutant:
    module: ModuleType
    scope: str  # the function, method or constant
    change: str
    digest: str  # of the scope's text
    lines: range  # a test that runs none of them cannot notice it; empty for a constant
    root: ast.stmt  # the statement of the module that holds it
    place: Place
    replacement: ast.AST

    def install(self, functions: Sequence[FunctionType]) -> None:
        """There is no way back, so this is for a forked process."""
        self.place.put(self.replacement)
        tree = ast.fix_missing_locations(ast.Module([self.root], []))
        code = compile(tree, str(self.module.__file__), "exec")
        if self.lines:
            (function,) = [each for each in functions if _is_from(each.__code__, code.co_filename, self.scope)]
            (function.__code__,) = [each for each in _codes(code) if each.co_qualname == self.scope]
            return
        old = getattr(self.module, self.scope)
        exec(code, vars(self.module))
        for name, module in list(sys.modules.items()):
            if name.startswith("uhatsmt.") and vars(module).get(self.scope) is old:
                setattr(module, self.scope, getattr(self.module, self.scope))


def _is_from(code: CodeType, file: str, scope: str) -> bool:
    return (code.co_filename, code.co_qualname) == (file, scope)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def functions_in(folder: Path) -> list[FunctionType]:
    """Also those that a decorator has hidden."""
    gc.unfreeze()  # the collector does not list frozen objects
    functions = [each for each in gc.get_objects() if type(each) is FunctionType]
    return [each for each in functions if each.__code__.co_filename.startswith(str(folder))]


def mutants_of(module: ModuleType) -> Iterator[Mutant]:
    seen = Counter[tuple[str, str]]()
    for root in ast.parse(Path(str(module.__file__)).read_text()).body:
        for scope, definition in _scopes(root):
            digest = sha256(ast.unparse(definition).encode()).hexdigest()[:12]
            for node, place, ancestors in _walk(definition, ()):
                statement = next(each for each in (node, *ancestors) if isinstance(each, ast.stmt))
                is_run = isinstance(definition, ast.FunctionDef)
                lines = range(statement.lineno, (statement.end_lineno or 0) + 1) if is_run else range(0)
                for replacement in _replacements(node, place):
                    change = _described(node, place, ancestors, replacement)
                    seen[scope, change] += 1
                    change += f" ({seen[scope, change]})" if seen[scope, change] > 1 else ""
                    yield Mutant(module, scope, change, digest, lines, root, place, replacement)


def _scopes(root: ast.stmt) -> Iterator[tuple[str, ast.stmt]]:
    match root:
        case ast.FunctionDef():
            yield root.name, root
        case ast.ClassDef():
            yield from ((f"{root.name}.{each.name}", each) for each in root.body if isinstance(each, ast.FunctionDef))
        case ast.AnnAssign(annotation=ast.Name("TypeAlias")):
            pass
        case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)) if "MAX" not in name:
            yield name, root


def _walk(parent: ast.AST, above: tuple[ast.AST, ...]) -> Iterator[tuple[ast.AST, Place, tuple[ast.AST, ...]]]:
    """Each node that may change, with its ancestors from the nearest."""
    ancestors = (parent, *above)
    for field, value in ast.iter_fields(parent):
        children = enumerate(value) if isinstance(value, list) else [(None, value)]
        for position, child in children if field not in _UNCHANGED_FIELDS else ():
            if isinstance(child, ast.AST) and not isinstance(child, ast.arguments):
                yield child, Place(parent, field, position), ancestors
                if not isinstance(child, ast.Raise):
                    yield from _walk(child, ancestors)


def _changed(node: ast.AST, **fields: Any) -> ast.AST:
    vars(changed := copy(node)).update(fields)
    return changed


def _without_each(items: Sequence[ast.AST]) -> list[list[ast.AST]]:
    return [[*items[:k], *items[k + 1 :]] for k in range(len(items))]


def _replacements(node: ast.AST, place: Place) -> Iterator[ast.AST]:
    if place.field in ("test", "guard", "ifs") and not isinstance(place.parent, ast.While):
        yield ast.Constant(True)
        # Where the branch is only a `raise`, dropping that is the same mutant.
        if not (isinstance(place.parent, ast.If) and isinstance(place.parent.body[0], ast.Raise)):
            yield ast.Constant(False)
    match node:
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Call(func=ast.Name("super"))))):
            pass  # the function would lose a cell, so its code could not be exchanged
        case ast.Constant(value=0) if isinstance(place.parent, ast.Subscript):
            yield ast.Constant(1)  # -1 is most often the same place
        case ast.Raise() | ast.AugAssign() | ast.Continue() | ast.Expr(value=ast.Call() | ast.Yield()):
            yield ast.Pass()
        case ast.UnaryOp():
            yield node.operand
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value)):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Constant(value=str(word)) if word in _WORDS:
            yield ast.Constant(_WORDS[word])
        case ast.Name(id=name, ctx=ast.Load()) if name in _NAMES:
            yield _changed(node, id=_NAMES[name])
        case ast.Attribute(attr=name, ctx=ast.Load()) if name in _NAMES:
            yield _changed(node, attr=_NAMES[name])
        case ast.List(ctx=ast.Load()) | ast.Set() if len(node.elts) > 1:
            yield from (_changed(node, elts=rest) for rest in _without_each(node.elts))
    yield from _other_operations(node)


def _other_operations(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Compare():
            for k, operator in enumerate(node.ops):
                for other in _OPERATORS[type(operator)]:
                    yield _changed(node, ops=[*node.ops[:k], other(), *node.ops[k + 1 :]])
            if len(node.ops) > 1:
                yield ast.Compare(node.comparators[0], node.ops[1:], node.comparators[1:])
                yield ast.Compare(node.left, node.ops[:-1], node.comparators[:-1])
            if isinstance(last := node.comparators[-1], ast.Tuple) and isinstance(node.ops[-1], ast.In):
                yield from (_changed(node, comparators=[_changed(last, elts=e)]) for e in _without_each(last.elts))
        case ast.BoolOp():
            yield from (_changed(node, op=other()) for other in _OPERATORS[type(node.op)])
            yield from (_changed(node, values=rest) if rest[1:] else rest[0] for rest in _without_each(node.values))
        case ast.BinOp():
            yield from (_changed(node, op=other()) for other in _OPERATORS.get(type(node.op), []))
            yield from (node.left, node.right)
        case ast.Call() if any(isinstance(argument, ast.Starred) for argument in node.args):
            pass
        case ast.Call(func=ast.Name(name), args=[*before, one, other]) if name in _ORDERED:
            yield _changed(node, args=[*before, other, one])
            yield other
        case ast.Call(func=ast.Name("expect"), args=[sort, *checked]) if len(checked) > 1:
            yield from (_changed(node, args=[sort, *rest]) for rest in _without_each(checked))
        case ast.Call(func=ast.Name(name), args=[first, *_]) if name in _WRAPPERS:
            yield first


def _described(node: ast.AST, place: Place, ancestors: Sequence[ast.AST], replacement: ast.AST) -> str:
    if isinstance(node, ast.Raise):
        return f"{ast.unparse(node)[:70]}  =>  pass"
    shown = node
    for ancestor in ancestors:
        is_simple = isinstance(ancestor, ast.expr | ast.keyword | ast.Return | ast.Assign | ast.AugAssign)
        if not is_simple or len(ast.unparse(shown)) >= _SHORTEST_NAME or len(ast.unparse(ancestor)) > 90:
            break
        shown = ancestor
    before = ast.unparse(shown)
    place.put(replacement)
    after = ast.unparse(replacement if shown is node else shown)
    place.put(node)
    return f"{before}  =>  {after}"
