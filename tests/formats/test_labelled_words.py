import pytest

from uhatsmt import InputError
from uhatsmt.formats.labelled_words import read_labelled_words


def read(tmp_path, text, alphabet=None):
    (path := tmp_path / "words.csv").write_bytes(text.encode())
    words = read_labelled_words(path, alphabet)
    return {tuple(words.signature.names[k] for k in word): label for word, label in words.labels.items()}


@pytest.mark.parametrize(
    "text",
    [
        "+,ab\n-,b",
        "\ufefflabel,word\r\n+,ab\r\n,\r\n-,b\r\n",
        '"+";"ab";\n"-";"b";\n',
        "# a note\n 1\tab \n0\tb\n1\tab\n",
        "'+, a b\n−, b\n+,\n",
        'TRUE,"a,b"\nFALSE,b\n',
    ],
)
def test_a_file_as_people_save_it(tmp_path, text):
    assert read(tmp_path, text) == {("a", "b"): True, ("b",): False}


def test_an_alphabet_says_what_a_symbol_is(tmp_path):
    assert read(tmp_path, "+,req,ack\n-,ack", ["req", "ack"]) == {("req", "ack"): True, ("ack",): False}
    assert read(tmp_path, "+,a ,\n-, ", ["a", " ", ","]) == {("a", " ", ","): True, (" ",): False}


@pytest.mark.parametrize(
    ("text", "alphabet", "message"),
    [
        ("+,ab\n-,b\n\n-,ab\n", None, "line 1 and line 4 give the word 'ab' opposite labels"),
        ("+,ab\nab,+\n", None, "line 2: a label is \\+ or -"),
        ("+ab\n", None, "line 1: expected \\+,word"),
        ("+,ab,a note\n", None, "line 1: it has more cells"),
        ("+,a b\n-,ab\n", None, "line 2: ab may be one symbol or several"),
        ("+,ab\n-,a ab\n+,abb\n", None, "line 3: abb may be one symbol or several, as line 2"),
        ("+,ac\n", ["a", "b"], "line 1: unknown symbol 'c'"),
        ("+," + "a" * 1001, None, "limit of 1000 letters"),
        ("-,\n", None, "no labelled words"),
    ],
)
def test_bad_data_is_refused(tmp_path, text, alphabet, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, alphabet)
