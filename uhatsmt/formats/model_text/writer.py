"""Writing `.uhat`. Copies and dead coordinates vanish, so that what is left is one line for each real step."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count

from uhatsmt.constructions.layout import empty_rule
from uhatsmt.constructions.printing import printed, printed_sum
from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE, Number
from uhatsmt.formats.grammar.parsing import is_name
from uhatsmt.formats.grammar.tokens import quoted
from uhatsmt.languages.answers import VERDICT, Kind
from uhatsmt.languages.expression import Expression
from uhatsmt.languages.transformer import LIVE, Empty, Read, Transformer
from uhatsmt.programs.graph import NOUGHT, Graph
from uhatsmt.programs.nodes import Head, Id, Linear, Mask, Nonlinear, Pick, Product, Relu, Tie, Variable, operands


def write_model_text(model: Transformer) -> str:
    return "".join(f"{line}\n" for line in _Writer(model).lines())


def _quoted(name: str) -> str:
    if '"' in name and "'" in name:
        raise InputError(f"the name {name} has both kinds of quote, which the text form cannot write")
    return name if is_name(name) else quoted(name)


class _Writer:
    def __init__(self, model: Transformer) -> None:
        model.require_plain_heads("the text form cannot hold {}; write a .json file")
        if "pi" in model.inputs:
            raise InputError("an input is named pi, which is the number π in the text form; rename it")
        self.model, self.graph = model, Graph()
        self.start = [self.graph.add(Variable(f"v{k}")) for k in range(model.widths[0])]
        states = list(model.states_from(self.graph, self.start, heads_apart=True))
        last = dict(enumerate(states[-1].vector))
        # An output that is a symbol is written on a line of its own, from the scores of its argmax.
        self.scores = {k: operands(self.graph[last.pop(k)]) for k, symbols in enumerate(model.spellings) if symbols}
        self.outputs = list(last.values())
        self.roots = [*self.outputs, *(id for scores in self.scores.values() for id in scores)]
        self.wishes: dict[Id, str] = {}  # the user's names
        for state, names in zip(states, model.names, strict=False):
            for id, name in zip(state.vector, names, strict=True):
                if name:
                    self.wishes.setdefault(id, name)
        self.names = dict(zip(self.start[len(model.position) :], map(_quoted, model.inputs), strict=True))
        self.taken = {*self.names.values(), "pi"}
        self.numbers: dict[str, Iterator[int]] = {}
        self.declared = [self._declared(id, model.outputs[k]) for k, id in last.items() if k < len(model.outputs)]
        self.spelt = {k: self._fresh("y", model.outputs[k]) for k in self.scores}
        self.attending: tuple[Id, Empty] | None = None

    def _declared(self, id: Id, name: str) -> str:
        """Outputs are matched by name, so they choose theirs first. Only an input's name is denied them."""
        return self.names[id] if self.names.get(id) == _quoted(name) else self._fresh("y", name)

    def lines(self) -> Iterator[str]:
        yield from self._declarations()
        yield ""
        cone = self.graph.cone(self.roots)
        worth_naming = self._worth_naming(cone)
        for id in cone:
            if id in worth_naming and id not in self.names:
                yield from self._definition(id)
        yield from self._ending()

    def _declarations(self) -> Iterator[str]:
        model = self.model
        is_one_hot = model.embedding is not None and model.embedding.is_one_hot_on(model.inputs)
        yield f"{'alphabet' if is_one_hot else 'inputs'} {', '.join(map(_quoted, model.inputs))}"
        if model.embedding and not is_one_hot:
            for symbol, vector in zip(model.embedding.symbols, model.embedding.vectors, strict=True):
                yield f"symbol {_quoted(symbol)} = {', '.join(map(str, vector))}"
        for id, rule in zip(self.start, model.position, strict=False):
            text = rule.text if isinstance(rule, Expression) else f"table({', '.join(map(str, rule))})"
            self.names[id] = self._name(id, "p", "live" if text == LIVE else "")
            yield f"position {self.names[id]} = {text}"
        if not model.position:
            yield "position none"
        if not model.end_marker:
            yield "end_marker off"
        if model.read is not Read.FIRST and model.kind is not Kind.OUTPUT:
            yield f"read {model.read}"

    def _worth_naming(self, cone: Sequence[Id]) -> set[Id]:
        """A sum that is used once is written where it is used."""
        uses, named = Counter(self.roots), set(self.wishes)
        for id in cone:
            node = self.graph[id]
            uses.update((node.value,) if isinstance(node, Pick) else operands(node))
            if isinstance(node, Relu | Nonlinear | Pick):
                named.add(id)
            if isinstance(node, Pick) and empty_rule(node) is Empty.ZERO:
                named.add(node.value)  # all of it is zero where nothing is picked, even its constant
        return named | {id for id in cone if uses[id] > 1 and isinstance(self.graph[id], Linear | Product)}

    def _definition(self, id: Id) -> Iterator[str]:
        node = self.graph[id]
        if isinstance(node, Pick):
            if self.attending != (node.head, empty_rule(node)):
                self.attending = node.head, empty_rule(node)
                yield self._attend(*self.attending)
            text = self._text(node.value, "[j]")
        else:
            text = self._text(id)
        self.names[id] = self._name(id, "h")
        yield f"{self.names[id]} = {text}"

    def _attend(self, id: Id, empty: Empty) -> str:
        head = self.graph[id]
        assert isinstance(head, Head)
        words = ["attend" if head.tie is Tie.LEFTMOST else f"attend {head.tie}"]
        words.append("j" if head.mask is Mask.NONE else f"j {head.mask[1:-1]} i")
        pairs = [pair for pair in zip(head.query, head.key, strict=True) if self._matters(*pair)]
        terms = [self._term(*pair) for pair in pairs]
        if terms:
            words.append(f"maximizing {printed_sum(terms)}")
        return " ".join([*words, "else zero"] if empty is Empty.ZERO else words)

    def _term(self, query: Id, key: Id) -> tuple[str, Number]:
        node, weight = self.graph[key], ONE
        if key not in self.names and isinstance(node, Linear) and len(node.terms) == 1 and not node.constant:
            ((key, weight),) = node.terms
        other = self._text(key, "[j]", factor=True)
        if (value := self.graph.number(query)) is not None:
            return other, value * weight
        return f"{self._text(query, '[i]', factor=True)}*{other}", weight

    def _matters(self, query: Id, key: Id) -> bool:
        return query != NOUGHT and self.graph.number(key) is None

    def _ending(self) -> Iterator[str]:
        model, names = self.model, list(self.declared)
        for id, name in zip(self.outputs, names, strict=False):
            if self.names.get(id) != name:
                yield f"{name} = {self._text(id)}"
        for k, name in self.spelt.items():
            pairs = zip(model.spellings[k], self.scores[k], strict=True)
            yield f"{name} = argmax({', '.join(f'{_quoted(symbol)}: {self._text(id)}' for symbol, id in pairs)})"
            names.insert(k, name)
        if not names and model.accept != (ONE,):  # a composition reads the whole last vector
            for id in self.outputs:
                if (known := self.names.get(id)) is None or known in names:
                    yield f"{(known := self._fresh('y'))} = {self._text(id)}"
                names.append(known)
        if names:
            yield f"output {', '.join(names)}"
        if model.kind is Kind.OUTPUT:
            return
        if model.kind is Kind.ACCEPT and names:
            value = printed_sum(zip(names, model.accept, strict=True))
        else:
            value = self._text(self.graph.linear(zip(self.outputs, model.accept, strict=True)))
        yield f"predict {value}" if model.kind is Kind.PREDICT else f"accept {value} {'>' if model.strict else '>='} 0"
        if model.predicts_verdict:
            yield f"predict {VERDICT}"

    def _text(self, id: Id, index: str = "", factor: bool = False) -> str:
        def name(part: Id) -> str | None:
            is_plain = self.graph.number(part) is not None and part != id
            return None if is_plain or part not in self.names else self.names[part] + index

        return printed(self.graph, id, name, factor)

    def _name(self, id: Id, stem: str, wish: str = "") -> str:
        if id in self.outputs[: len(self.declared)]:
            return self.declared[self.outputs.index(id)]
        return self._fresh(stem, self.wishes.get(id, wish))

    def _fresh(self, stem: str, wish: str = "") -> str:
        name = wish and _quoted(wish)
        while not name or name in self.taken:
            name = _quoted(f"{wish or stem}{next(self.numbers.setdefault(wish or stem, count(1 + bool(wish))))}")
        self.taken.add(name)
        return name
