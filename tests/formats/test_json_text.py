import pytest
from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.formats.json_text import parse_json


def test_numbers_are_exact():
    value = parse_json('{"a": [1, 0.3, -1e-2, 1' + "0" * 5000 + '], "b": "' + "[" * 500 + '"}')
    assert value["a"] == [1, mpq(3, 10), mpq(-1, 100), 10**5000]
    assert [type(number) for number in value["a"]] == [int, mpq, mpq, int]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": {"b": 1}, "b": "NaN",\n "\\u0061": 2}', "line 2, column 2: the key 'a' is repeated"),
        ("[1,\n NaN]", "line 2, column 2: NaN is not a number"),
        ("[-Infinity]", "column 2: -Infinity"),
        ("[1e5, 1e999999999]", "column 7: .* limit"),
        ('{"a": [1, ', "cut off"),
        ('{"a', "cut off"),
        ("[1, 2,]", "comma"),
        ("[7/3]", "needs quotes"),
        ("", "empty"),
        pytest.param("[" * 100_000 + "]" * 100_000, "column 101: nested more deeply", id="deep"),
    ],
)
def test_errors_give_line_and_column(text, message):
    with pytest.raises(InputError, match=message):
        parse_json(text)
