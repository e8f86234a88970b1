"""Trains small hard-attention models over tokens, and saves them with samples. It needs PyTorch.

    python -m scripts.train_tokens FOLDER [NAME ...] [--seed 0] [--steps 1500]

Without names, it trains the held-out models of scripts/bench_tokens.py. The first half of the steps uses softmax.
"""

import argparse
from pathlib import Path

import torch
from torch import nn

from scripts.token_tasks import DEEP, HELD_OUT, TUNING, Task
from uhatsmt.pytorch import HardAttentionLayer, save_with_samples


class Net(nn.Module):
    def __init__(self, task: Task) -> None:
        super().__init__()
        self.embed, self.pos_embed = nn.Embedding(task.symbols, task.width), nn.Embedding(task.length, task.width)
        norm = "after" if task.norm else "none"
        self.layers = nn.Sequential(
            *(HardAttentionLayer(task.width, task.heads, 32, norm=norm) for _ in range(task.layers))
        )
        self.head = nn.Linear(task.width, task.symbols if task.predicts else 1)

    def forward(self, words: torch.Tensor) -> torch.Tensor:
        return self.head(self.layers(self.embed(words) + self.pos_embed.weight[: words.shape[1]])[:, -1])


def batch(task: Task, length: int) -> torch.Tensor:
    """Uniform words, words that favour some symbols, and nearly sorted ones, so that both answers occur."""
    skewed = torch.multinomial(torch.rand(48, task.symbols) ** 4 + 1e-6, length, replacement=True)
    uniform, noise = torch.randint(task.symbols, (2, 48, length))
    ordered = torch.where(torch.rand(48, length) < 0.5 / length, noise, skewed.sort(descending=task.falls).values)
    return torch.cat([uniform, skewed, ordered])


def train(task: Task, steps: int) -> Net:
    net = Net(task)
    optimiser = torch.optim.AdamW(net.parameters(), 5e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for step in range(steps):
        for layer in net.layers:
            layer.soft = step < steps // 2
        words = batch(task, int(torch.randint(1, task.length + 1, ())))
        logits, right = net(words), torch.from_numpy(task.answer(words.numpy()))
        if task.predicts:
            loss = nn.functional.cross_entropy(logits, right.long())
        else:
            loss = nn.functional.binary_cross_entropy_with_logits(logits[:, 0], right.float())
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(net.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return net


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(TUNING | HELD_OUT | DEEP))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=1500)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.names or HELD_OUT:
        torch.manual_seed(arguments.seed)
        task, path = (TUNING | HELD_OUT | DEEP)[name], arguments.folder / f"{name}.safetensors"
        save_with_samples(train(task, arguments.steps), path, batch(task, task.length)[::4], read="last")


if __name__ == "__main__":
    main()
