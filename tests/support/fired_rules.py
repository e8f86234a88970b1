"""Counts the rewrite rules that fire, in whichever rewriter."""

from collections import Counter
from contextlib import contextmanager
from unittest.mock import patch

from uhatsmt.rewriting.rewriter import Rewriter
from uhatsmt.rewriting.rules.tables import COLUMNS

_TABLES = list(COLUMNS)
RULES = sorted({rule.__name__ for rules in _TABLES for rule in rules})


@contextmanager
def counting_rules():
    """A rule fires where it gives something other than the node that it was shown."""
    fired, apply = Counter(), Rewriter.apply

    def watched(rule):
        def attempt(graph, node):
            result = rule(graph, node)
            fired[rule.__name__] += result is not None and graph[result] != node
            return result

        return attempt

    with patch.object(Rewriter, "apply", lambda graph, rules, node: apply(graph, list(map(watched, rules)), node)):
        yield fired
