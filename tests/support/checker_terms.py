"""The value of the checker's terms on one word, with given values for its arbitrary numbers."""

from uhatsmt.certifying import valuation
from uhatsmt.checker.columns import Arbitrary


class Valuation(valuation.Valuation):
    def __init__(self, signature, word, arbitrary=None):
        super().__init__(signature, word)
        self.arbitrary = arbitrary  # by label

    def _value(self, term, variables):
        return self.arbitrary[term.label] if isinstance(term, Arbitrary) else super()._value(term, variables)
