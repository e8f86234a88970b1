"""What the user says about a table, where the table itself leaves it open."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from uhatsmt.errors import InputError

CHOICES = {"decimal": ("point", "comma"), "row_order": ("file", "reversed"), "totals": ("skip", "keep")}


@dataclass(frozen=True)
class DataSource:
    """A word or a data set, with how to read it. It stands wherever `data` alone would."""

    data: Any
    _: KW_ONLY
    decimal: Literal["point", "comma"] | None = None
    row_order: Literal["file", "reversed"] | None = None
    totals: Literal["skip", "keep"] | None = None  # for rows that look like totals
    row_names: bool | None = None  # whether the first column names the rows
    header: bool | None = None  # whether a first row that could be data is a header
    columns: Sequence[str | int] | Mapping[str, str | int] | None = None  # names, or numbers from 1; or by input

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                raise InputError(f"{name} must be {' or '.join(map(repr, choices))}, not {getattr(self, name)!r}")
        if isinstance(self.columns, str):
            raise InputError("columns must be a list, not a string")

    @classmethod
    def of(cls, data: object) -> "DataSource":
        return data if isinstance(data, DataSource) else cls(data)

    @property
    def mark(self) -> str | None:
        return {"point": ".", "comma": ",", None: None}[self.decimal]

    @property
    def has_options(self) -> bool:
        return any(value is not None for name, value in vars(self).items() if name != "data")
