"""B-RASP and C-RASP programs."""

from typing import Any

from uhatsmt.checker.columns import ZERO, I, J, N, at, best, column, pick, running_sum
from uhatsmt.checker.meaning.arithmetic import Reading, comparison, connective, relu
from uhatsmt.checker.meaning.formulas import window
from uhatsmt.checker.terms import FALSE, Term, choice, equal, indicator, linear, number, remainder, substitute
from uhatsmt.languages.brasp import BraspProgram
from uhatsmt.languages.crasp import CraspProgram


def brasp_accepts(program: BraspProgram, reading: Reading) -> Term:
    return at(brasp_columns(program, reading)[program.output], N)


def crasp_accepts(program: CraspProgram, reading: Reading) -> Term:
    return at(crasp_columns(program, reading)["Out"], N)


def brasp_columns(program: BraspProgram, reading: Reading) -> list[Term]:
    """Position 0 is the start marker, where no symbol holds."""
    defined: list[Term] = []

    def meaning(term: tuple[Any, ...]) -> Term:
        match term:
            case ("bos",):
                return I <= 0
            case "symbol", name:
                return (I > 0) & reading.is_symbol(name)
            case "i" | "j" as side, place:
                return at(defined[place], I if side == "i" else J)
            case "leftmost" | "rightmost" as tie, score, value:
                return pick(best(ZERO, I - 1, meaning(score), ZERO, tie == "leftmost"), meaning(value), FALSE)
        return connective(term[0], [meaning(operand) for operand in term[1:]])

    for definition in program.definitions:
        defined.append(column(meaning(definition)))
    return defined


def crasp_columns(program: CraspProgram, reading: Reading) -> dict[str, Term]:
    rules: dict[str, Term] = {}

    def meaning(term: tuple[Any, ...]) -> Term:
        given = [meaning(part) for part in term if isinstance(part, tuple)]
        match term:
            case "rule", name:
                return rules[name]
            case "letter", name:
                return reading.is_symbol(name)
            case "number", value:
                return number(value)
            case "%", period, rest:
                return equal(remainder(I - 1, period), number(rest)) if period > 0 else FALSE
            case "#", _:
                return substitute(running_sum(indicator(at(column(given[0]), J))), {J: I})
            case "window", near, far, _:
                return linear((indicator((I - k >= 1) & at(column(given[0]), I - k)), 1) for k in window(near, far))
            case "+" | "-" as operator, *_:
                return linear((part, 1 if operator == "+" else -1) for part in given)
            case "?", *_:
                return choice(*given)
            case "min", *_:
                return given[0] - relu(given[0] - given[1])
            case "max", *_:
                return given[0] + relu(given[1] - given[0])
            case "<" | "<=" | "=" as operator, *_:
                return comparison(operator, *given)
        return connective(term[0], given)

    for name, term in program.rules:
        rules[name] = column(meaning(term))
    return rules
