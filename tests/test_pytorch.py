import re
import subprocess
import sys

import pytest

from support.paths import ROOT
from uhatsmt import count, import_weights


@pytest.mark.slow
def test_the_core_does_not_import_pytorch():
    code = "import sys, uhatsmt.decide.tokens.deciding; from uhatsmt import *; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("options", [{}, {"norm": "before", "activation": "gelu", "causal": True}, {"norm": "after"}])
def test_a_model_trains_and_is_imported(tmp_path, options):
    torch = pytest.importorskip("torch", reason="PyTorch is optional")
    from uhatsmt.pytorch import HardAttentionLayer, save_with_samples

    class Tied(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.embed, self.head = torch.nn.Embedding(3, 8), torch.nn.Linear(8, 3, bias=False)
            self.head.weight = self.embed.weight
            self.register_buffer("pe", torch.arange(48.0).reshape(6, 8).sin(), persistent=False)
            self.layers = torch.nn.Sequential(*[HardAttentionLayer(8, 2, 8, **options)] * 2)

        def forward(self, words):
            return self.head(self.layers(self.embed(words) * 8**0.5 + self.pe)[:, -1])

    torch.manual_seed(0)
    model, words = Tied(), torch.randint(3, (32, 6))
    optimiser, losses = torch.optim.Adam(model.parameters(), 0.02), []
    for _ in range(10):
        optimiser.zero_grad()
        (loss := torch.nn.functional.cross_entropy(model(words), words[:, 0])).backward()
        optimiser.step()
        losses.append(loss.item())
    assert losses[-1] < losses[0] and model.layers[0].self_attn.in_proj_weight.grad[:8].any()
    model.layers[0].soft = True
    save_with_samples(model, tmp_path / "m.safetensors", words[:2], read="first")  # as an earlier run would
    save_with_samples(model, tmp_path / "m.safetensors", words, read="last", alphabet="abc", scale="sqrt")
    imported = import_weights(tmp_path / "m.safetensors", label=0)
    assert model.training and imported.model.alphabet == ("a", "b", "c")
    assert imported.parts["layers"] == "layers.0, layers.1" and imported.parts["samples"].endswith("words of 6 letters")


def test_the_manual_goes_from_training_to_a_count(tmp_path, monkeypatch):
    pytest.importorskip("torch", reason="PyTorch is optional").set_num_threads(1)
    monkeypatch.chdir(tmp_path)
    exec(re.search(r'title="train.py"\n(.*?)```', (ROOT / "docs/trained-models.md").read_text(), re.DOTALL)[1], {})
    found = count(import_weights("flip-flop.safetensors").model, "F(last & (t2 S t1))", 32)
    assert 0 < found.count < found.total / 3


def test_an_ordinary_encoder_keeps_its_softmax(tmp_path):
    torch = pytest.importorskip("torch", reason="PyTorch is optional")
    from torch import nn

    from uhatsmt.pytorch import save_with_samples

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.embed, self.layer = nn.Embedding(3, 8), nn.TransformerEncoderLayer(8, 2, 8, batch_first=True)
            self.head = nn.Sequential(nn.Linear(8, 5), nn.BatchNorm1d(5), nn.LeakyReLU(0.2), nn.Linear(5, 3))

        def forward(self, words):
            return self.head(self.layer(self.embed(words))[:, -1])

    torch.manual_seed(0)
    net, words = Net(), torch.cartesian_prod(*[torch.arange(3)] * 4)
    net(words)  # moves the running statistics
    save_with_samples(net, tmp_path / "m.safetensors", words, read="last", heads=2, readout_activation="leaky_relu")
    model, classes = import_weights(tmp_path / "m.safetensors").model, net.eval()(words).argmax(1)
    assert model.has_softmax
    assert [count(model, f"answer != {k}", 4).count for k in range(3)] == classes.bincount(minlength=3).tolist()
