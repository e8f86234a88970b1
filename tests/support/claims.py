import json


def write_claims(path, *claims):
    """Each claim is a dictionary of keys; it gets a name if it has none. JSON's strings and lists are TOML's too."""

    def text(value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{key} = {text(item)}" for key, item in value.items()) + "}"
        return json.dumps(value)

    tables = [{"name": f"c{number}"} | claim for number, claim in enumerate(claims, 1)]
    path.write_text("".join("[[claim]]\n" + "".join(f"{k} = {text(v)}\n" for k, v in t.items()) for t in tables))
    return path


HOLDS = {"query": "subset 'G(x > 1)' 'G(x > 0)'", "lengths": "1..2", "expect": "holds"}
FAILS = {"query": "subset 'G(x > 0)' 'G(x > 1)'", "lengths": "1..2", "expect": "holds"}
