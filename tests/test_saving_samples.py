"""What `save_with_samples` writes is imported as the same model, or is refused."""

from itertools import product

import pytest

from uhatsmt import InputError, import_weights, run

torch = pytest.importorskip("torch", reason="PyTorch is optional")
pytorch = pytest.importorskip("uhatsmt.pytorch")
nn = torch.nn


class Net(nn.Module):
    def __init__(self, pool=lambda x, words: x[:, -1], **options):
        super().__init__()
        torch.manual_seed(1)
        self.embed, self.pos_embed, self.pool = nn.Embedding(4, 8), nn.Embedding(8, 8), pool
        self.layer, self.head = pytorch.HardAttentionLayer(8, 2, 8, **options), nn.Linear(8, 1)

    def forward(self, words):
        return self.head(self.pool(self.layer(self.embed(words) + self.pos_embed.weight[: words.shape[1]]), words))


@pytest.fixture
def imported(tmp_path):
    """By default from two words of one length, which have one token."""

    def save_and_import(net, words=None, read="last", **options):
        words = torch.ones(2, 8, dtype=torch.long) if words is None else words
        pytorch.save_with_samples(net, tmp_path / "m.safetensors", words, read=read, **options)
        return import_weights(tmp_path / "m.safetensors")

    return save_and_import


def test_a_vocabulary_keeps_its_numbers(imported):
    net, vocabulary = Net().eval(), {"one": 1, "zero": 0, "stop": 3, "skip": 2}
    words = list(product(vocabulary, repeat=3))
    numbers = torch.tensor([[vocabulary[token] for token in word] for word in words])
    with torch.no_grad():
        net.head.bias -= net(numbers).median() + 1e-3
    model = imported(net, alphabet=vocabulary).model
    assert [run(model, list(word)) for word in words] == (net(numbers)[:, 0] > 0).tolist()


@pytest.mark.parametrize(
    ("pool", "read"),
    [
        (lambda x, words: x.sum(1) / 8, "mean"),
        (lambda x, words: x[:, 7 % x.shape[1]], "last"),
        (lambda x, words: x[:, -1] * (words[:, -1:] != 2), "last"),
        (lambda x, words: (x * (words != 0)[..., None]).mean(1), "mean"),
    ],
)
def test_code_that_agrees_only_on_the_given_words_is_noticed(imported, pool, read):
    with pytest.raises(InputError, match="not reproduced"):
        imported(Net(pool), read=read)


@pytest.mark.parametrize(
    ("module", "name", "value", "cause"),
    [
        ("layer.self_attn", "add_zero_attn", True, "add_zero_attn"),
        ("embed", "max_norm", 100.0, "max_norm"),
        ("layer", "activation", nn.ReLU6(), "layer.activation .* ReLU6"),
        ("layer", "norm1", nn.GroupNorm(1, 8), "GroupNorm"),
        ("layer", "norm1", nn.LayerNorm((8, 8)), "more than one position"),
        ("layer.norm1", "eps", 1e-6, "one epsilon"),
    ],
)
def test_what_is_not_modelled_is_refused_before_anything_is_written(imported, tmp_path, module, name, value, cause):
    net = Net(norm="before")
    setattr(net.get_submodule(module), name, value)
    with pytest.raises(InputError, match=cause):
        imported(net)
    assert not list(tmp_path.iterdir())


def test_the_epsilon_comes_from_the_module(imported):
    net = Net(norm="after")
    net.layer.norm1.eps = net.layer.norm2.eps = 1e-6
    assert imported(net).parts["norm"].endswith("epsilon 1e-06")


def test_padded_words_and_outputs_at_every_letter(imported):
    found = imported(Net(lambda x, words: x, causal=True), torch.tensor([[1, 2, 3], [0, -1, -1]]), read="every")
    assert found.parts["samples"].endswith("on words of 1 to 8 letters")


def test_models_over_numbers(imported):
    net = Net()
    net.embed = nn.Linear(2, 8)
    assert imported(net, torch.randn(4, 8, 2)).parts["samples"].endswith("on words of 1 to 8 letters")
    plain = nn.Sequential(nn.Linear(3, 5), nn.ReLU(), nn.Linear(5, 1))
    assert imported(plain, torch.randn(4, 3), read="first").parts["samples"].startswith("all 20 reproduced")


def test_a_hook_is_refused(imported):
    net = Net()
    net.head.register_forward_hook(lambda module, given, output: output.clamp(max=1000))
    with pytest.raises(InputError, match="head cannot be imported: it has a forward hook"):
        imported(net)
