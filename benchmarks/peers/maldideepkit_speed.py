"""MaldiDeepKit's side of speed.py. Each command prints one line of JSON.

`seconds` covers the library's own calls alone, without imports or the reading of files.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import maldideepkit
import numpy as np
import torch
from maldideepkit.uncertainty import LaplaceEstimator, MCDropoutEstimator
from numpy.typing import NDArray
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.utils.fusion import fuse_linear_bn_eval
from torch.utils.flop_counter import FlopCounterMode

from harness import timed

CLASSIFIERS = {
    "mlp": maldideepkit.MaldiMLPClassifier,
    "cnn": maldideepkit.MaldiCNNClassifier,
    "resnet": maldideepkit.MaldiResNetClassifier,
    "transformer": maldideepkit.MaldiTransformerClassifier,
}
TUNED_ROWS = 2048  # spectra times passes in one batch of the tuned rival; on a GPU, 64 times that

Spectra = NDArray[np.float32]
Report = dict[str, Any]


def labels(spectra: Spectra) -> NDArray[np.int64]:
    """The two classes alternate, as speed.py writes them."""
    return np.arange(len(spectra), dtype=np.int64) % 2


def new_classifier(job: argparse.Namespace) -> Any:
    return CLASSIFIERS[job.network](
        epochs=job.epochs,
        early_stopping_patience=job.epochs,
        batch_size=job.batch,
        device=job.device,
    )


def load(job: argparse.Namespace) -> Any:
    return CLASSIFIERS[job.network].load(job.model)


def prepare(job: argparse.Namespace, spectra: Spectra) -> Report:
    """Saves a briefly trained model for both sides, and counts one spectrum's operations."""
    classifier = new_classifier(job).set_params(val_fraction=0.5).fit(spectra, labels(spectra))
    classifier.save(job.model)
    network = classifier.model_.cpu().eval()
    counts: Report = {}
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:

        def count_prefix(*_: object) -> None:
            counts.setdefault("prefix", counter.get_total_flops())

        for layer in network.modules():
            if isinstance(layer, torch.nn.Dropout):
                layer.register_forward_pre_hook(count_prefix)
        logits = network(torch.from_numpy(spectra[:1]))
        counts["forward"] = counter.get_total_flops()
        logits.sum().backward()
        counts["step"] = counter.get_total_flops()
    return counts


def train(job: argparse.Namespace, spectra: Spectra) -> Report:
    # PyTorch imports its compiler at the first optimiser, which is start-up and not training.
    torch.optim.Adam([torch.zeros(1, device=job.device)]).step()
    return timed(lambda: new_classifier(job).fit(spectra, labels(spectra)))


def infer(job: argparse.Namespace, spectra: Spectra) -> Report:
    classifier, probabilities = load(job), []
    report = timed(lambda: probabilities.append(classifier.predict_proba(spectra)))
    return report | {"probabilities": probabilities[0][:, 0].tolist()}


def mc_dropout(job: argparse.Namespace, spectra: Spectra) -> Report:
    estimator = MCDropoutEstimator(load(job), n_samples=job.passes)
    return timed(lambda: estimator.predict_with_uncertainty(spectra))


def tuned_mc_dropout(job: argparse.Namespace, spectra: Spectra) -> Report:
    """The MLP with its first layer computed once, BatchNorm folded and the passes batched."""
    network = load(job).model_.eval()
    blocks = [network.proj, *(network.head[start : start + 4] for start in (0, 4))]
    layers = [fuse_linear_bn_eval(block[0], block[1]) for block in blocks]
    rates = [block[3].p for block in blocks]
    together = TUNED_ROWS * (1 if job.device == "cpu" else 64) // job.passes

    def sample(prefix: torch.Tensor) -> torch.Tensor:
        values = functional.dropout(prefix.repeat(job.passes, 1), rates[0], inplace=True)
        values *= network.attn[0](values).sigmoid_()
        for layer, rate in zip(layers[1:], rates[1:], strict=True):
            values = functional.dropout(layer(values).relu_(), rate, inplace=True)
        logits: torch.Tensor = network.head[-1](values)
        return logits.softmax(-1).view(job.passes, len(prefix), -1)

    @torch.inference_mode()
    def predict() -> object:
        prefix = layers[0](torch.from_numpy(spectra).to(job.device)).relu_()
        draws = torch.cat([sample(rows) for rows in prefix.split(together)], dim=1)
        mean = draws.mean(0)
        entropies = torch.special.entr(mean).sum(-1), torch.special.entr(draws).sum(-1).mean(0)
        return [values.cpu() for values in (mean, *entropies)]

    return timed(predict)


def laplace(job: argparse.Namespace, spectra: Spectra) -> Report:
    # laplace-torch fails to import under this PyTorch unless scripting does nothing.
    vars(torch.jit)["script"] = lambda function, *_, **__: function
    estimator = LaplaceEstimator(load(job), "last_layer", "kron")
    fitting = timed(lambda: estimator.calibrate(spectra, labels(spectra)))
    predicting = timed(lambda: estimator.predict_with_uncertainty(spectra))
    return {"seconds": fitting["seconds"] + predicting["seconds"]}


def peak(job: argparse.Namespace, _: Spectra) -> Report:
    """The best rate of a large f32 matrix product."""
    side = 8192
    matrix = torch.rand(side, side, device=job.device)
    seconds = min(timed(lambda: (matrix @ matrix)[0, 0].item())["seconds"] for _ in range(5))
    return {"rate": 2 * side**3 / seconds}


if __name__ == "__main__":
    commands = {
        command.__name__: command
        for command in (prepare, train, infer, mc_dropout, tuned_mc_dropout, laplace, peak)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=commands)
    parser.add_argument("network", choices=CLASSIFIERS)
    parser.add_argument("model", type=Path)
    parser.add_argument("spectra", type=Path)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    for option in ("--epochs", "--batch", "--passes"):
        parser.add_argument(option, type=int, required=True)
    arguments = parser.parse_args()
    print(json.dumps(commands[arguments.command](arguments, np.load(arguments.spectra))))
