"""A small perceptron, and its optimiser."""

from __future__ import annotations

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor


class Network:
    """hidden = relu(first layer); hidden += relu(each middle layer); outputs = last layer.

    With `shortcut`, the inputs also reach the outputs directly.
    """

    def __init__(self, inputs: int, width: int, middle: int, outputs: int, shortcut: bool = False) -> None:
        sizes = [(inputs, width), *[(width, width)] * middle, (width, outputs)]
        self.matrices = [torch.randn(a, b) / a ** 0.5 for a, b in sizes]
        self.matrices[-1] *= 0.05
        self.biases = [torch.full((b,), 0.3) for _, b in sizes[:-1]] + [torch.zeros(outputs)]
        self.shortcut = [torch.zeros(inputs, outputs)] if shortcut else []
        for weights in self.weights():
            weights.requires_grad_()

    def weights(self) -> list[Tensor]:
        """In the kernels' order: for each layer its biases, and then a row for each of its inputs."""
        return [w for layer in zip(self.biases, self.matrices) for w in layer] + self.shortcut

    def __call__(self, x: Tensor) -> Tensor:
        hidden = F.relu(x @ self.matrices[0] + self.biases[0])
        for matrix, bias in zip(self.matrices[1:-1], self.biases[1:-1]):
            hidden = hidden + F.relu(hidden @ matrix + bias)
        out = hidden @ self.matrices[-1] + self.biases[-1]
        return out + x @ self.shortcut[0] if self.shortcut else out


def orthogonalised(x: Tensor) -> Tensor:
    """By Newton-Schulz steps, with the coefficients of Jordan et al. 2024."""
    x = x / (x.norm() + 1e-12)
    for _ in range(5):
        square = x.T @ x
        x = 3.4445 * x + x @ (2.0315 * square @ square - 4.775 * square)
    return x


class Optimiser:
    """Muon for the matrices and Adam for the biases. It never waits for the device."""

    def __init__(self, networks: Sequence[Network]) -> None:
        self.weights = [w for network in networks for w in network.weights()]
        self.moments = [(torch.zeros_like(w), torch.full_like(w, 1e-6)) for w in self.weights]
        self.loss = torch.zeros(())

    def update(self, loss: Tensor, rate: Tensor) -> None:
        gradients = torch.autograd.grad(loss, self.weights)
        with torch.no_grad():
            clip = (1 / torch.stack([g.norm() for g in gradients]).norm()).clamp(max=1).nan_to_num(0)
            for weights, (mean, power), gradient in zip(self.weights, self.moments, gradients):
                gradient = (gradient * clip).nan_to_num(0, 0, 0)
                mean.lerp_(gradient, 0.08)
                if weights.dim() == 2:
                    weights -= rate * (0.012 * orthogonalised(gradient.lerp(mean, 0.92)) + 0.0002 * weights)
                else:
                    power.lerp_(gradient * gradient, 0.01)
                    weights -= rate * 0.008 * (mean / (power.sqrt() + 1e-10)).clamp(-3, 3)
            self.loss.lerp_(loss, 0.01)
