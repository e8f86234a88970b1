from uhatsmt.formats.model_text.reader import read_model_text


def model(text):
    """A transformer from its text form, with `;` for a new line."""
    return read_model_text("\n".join(line.strip() for line in text.split(";")), "model")
