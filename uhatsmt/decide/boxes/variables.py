"""The variables of one case: the entries of the word, its open ReLUs, and what products and open choices leave.

Each belongs to a *site*, the wire at which a split would remove it, and has causes: the variables whose widths made
it. Those two only guide the choice of a split.
"""

from collections import defaultdict

import numpy as np

from uhatsmt.decide.boxes.forms import Forms, raised
from uhatsmt.decide.boxes.relaxation import Relaxation
from uhatsmt.decide.boxes.tape import Array
from uhatsmt.decide.rounding import ROUNDING

NO_SITE = -1
_SLOPES = 2.0**30
_LEAST_SCALE = 1e-100
_NEGLIGIBLE = 1e-12  # of a form's size; so small a blur is not worth a variable


class Variables:
    """Past `most` of them, what a new one would stand for joins the error of its form."""

    def __init__(self, entries: int, most: int) -> None:
        self.entries, self.most = entries, most
        self.sites = [NO_SITE, *range(entries)]  # column 0 is the constant
        self.is_crowded = False
        self._causes: list[tuple[slice, Array]] = []
        self._layers: list[tuple[slice, tuple[Array, ...]]] = []
        self.relus = 0

    def __len__(self) -> int:
        return len(self.sites)

    @property
    def is_blurred(self) -> bool:
        """Whether the entries and the ReLUs leave something undetermined."""
        return self.is_crowded or len(self) > 1 + self.entries + self.relus

    def fresh(self, sites: Array, causes: Array) -> slice | None:
        if len(self) + len(sites) > self.most:
            self.is_crowded = True
            return None
        own = slice(len(self), len(self) + len(sites))
        self.sites += sites.tolist()
        self._causes.append((own, np.abs(causes[:, 1:])))
        return own

    def blurred(self, forms: Forms, amounts: Array, sites: Array, causes: Array) -> Forms:
        """A list of forms, each plus anything up to its amount."""
        (large,) = np.nonzero(amounts > _NEGLIGIBLE * forms.size)
        own, rows, left = self.fresh(sites[large], causes[large]), forms.widened(len(self)), amounts.copy()
        if own is not None:
            rows[large, np.arange(own.start, own.stop)], left[large] = amounts[large], 0
        return Forms(rows, raised(forms.error + left))

    def rectified(self, forms: Forms, low: Array, high: Array, wires: Array) -> Forms:
        """The ReLUs of forms whose rows range from `low`, below 0, to `high`, above it."""
        slope = np.round(_SLOPES * (high / (high - low))) / _SLOPES
        scale = np.maximum(raised(np.maximum(-slope * low, (1 - slope) * high) / 2), _LEAST_SCALE)
        own, sloped = self.fresh(wires, forms.rows), forms.scaled(slope)
        rows, error = sloped.widened(len(self)), sloped.error + ROUNDING * (forms.size + scale)
        rows[:, 0] += scale
        if own is None:
            return Forms(rows, raised(error + scale))
        rows[:, own] = np.diag(scale)
        self._layers.append((own, (forms.rows, slope, scale, low, high)))
        self.relus += len(wires)
        return Forms(rows, raised(error))

    def relaxation(self) -> Relaxation:
        rows, numbers = np.zeros((self.relus, len(self))), np.zeros((4, self.relus))
        layers, start = [], 0
        for own, (arguments, *rest) in self._layers:
            units = slice(start, start := start + len(arguments))
            rows[units, : arguments.shape[1]], numbers[:, units] = arguments, rest
            layers.append((units, own))
        slope, scale, low, high = numbers
        return Relaxation(rows, slope, scale, low, high, tuple(layers))

    def ends(self, forms: Forms) -> tuple[Array, Array]:
        """Bounds on a list of rows, without their errors. Those that may have either sign get a backward pass."""
        low, high = forms.low, forms.high
        (unsure,) = np.nonzero((low <= 0) & (high > 0))
        if len(unsure) and self._layers:
            relaxation, rows = self.relaxation(), forms[unsure].widened(len(self))
            above, below = np.split(relaxation.upper(np.concatenate([rows, -rows]), relaxation.whole()), 2)
            low[unsure], high[unsure] = np.maximum(low[unsure], -below), np.minimum(high[unsure], above)
        return low, high

    def blame(self, shares: Array) -> dict[int, float]:
        """From each variable's share of some doubt to each site's. A site answers for what the entries alone cause."""
        shares, sites, found = shares.copy(), np.array(self.sites), defaultdict[int, float](float)
        shares[1 : 1 + self.entries] = 0
        for own, causes in reversed(self._causes):
            passed = causes * (shares[own] / (causes.sum(axis=1) + 1e-300))[:, None]
            has_site = sites[own] != NO_SITE
            shares[own] = np.where(causes.any(axis=1), passed[:, : self.entries].sum(axis=1), shares[own])
            passed[has_site, : self.entries] = 0
            shares[1 : 1 + causes.shape[1]] += passed.sum(axis=0)
        for k in np.flatnonzero((shares > 0) & (sites != NO_SITE)).tolist():
            found[self.sites[k]] += shares[k]
        return found
