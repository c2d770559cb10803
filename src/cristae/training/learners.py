"""Ways to fit a head. Each gives the head, and held-out scores from the inner folds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from scipy.linalg import cho_factor, cho_solve
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import randomized_svd
from torch import nn

from cristae.models.batch import Batch
from cristae.models.features import Pooled
from cristae.models.heads import Arrays, TableHead, gaussian_kernel, standardise
from cristae.networks.mixer import Dropout
from cristae.training.calibration import Member
from cristae.training.classifiers import export_trees, make_classifier
from cristae.training.folds import splits

_PENALTIES = (0.1, 0.3, 1.0, 3.0, 10.0)  # on a kernel whose diagonal is about 1


@dataclass(frozen=True)
class Task:
    """Proteins with class numbers `y`, training weights of mean 1, and inner fold numbers."""

    batch: Batch
    y: np.ndarray
    weights: np.ndarray
    folds: np.ndarray
    seed: int = 0

    @property
    def classes(self) -> int:
        return int(self.y.max()) + 1


def _standardised(task: Task, features: Pooled) -> tuple[np.ndarray, Arrays]:
    table = features.table(task.batch)
    weights = (task.weights / task.weights.sum()).astype(np.float32)
    mean = weights @ table
    variance = np.maximum(np.einsum("i,ij,ij->j", weights, table, table) - mean**2, 0)
    scale = np.sqrt(variance + 1e-4 * mean**2 + 1e-8)  # a constant column must not blow up
    return standardise(table, mean, scale), {"mean": mean, "scale": scale}


def _kernel_ridge(task: Task, kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Dual coefficients, and held-out scores, under the penalty that the inner folds prefer."""
    targets = np.eye(task.classes)[task.y] - 1 / task.classes

    def solve(rows: np.ndarray, penalty: float) -> np.ndarray:
        system = kernel[np.ix_(rows, rows)]
        system[np.diag_indices_from(system)] += penalty / task.weights[rows]
        factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
        return cho_solve(factor, targets[rows].astype(np.float32), check_finite=False)

    def held_out(penalty: float) -> np.ndarray:
        scores = np.zeros_like(targets)
        for train, held in splits(task.folds):
            scores[held] = kernel[np.ix_(held, train)] @ solve(train, penalty)
        return scores

    def correlation(scores: np.ndarray) -> float:  # blind to scale, which stacking sets later
        scores = scores - np.average(scores, axis=0, weights=task.weights)
        norm = np.sqrt(task.weights @ np.square(scores).sum(axis=1))
        return task.weights @ (scores * targets).sum(axis=1) / (norm + 1e-12)

    tried = {penalty: held_out(penalty) for penalty in _PENALTIES}
    best = max(tried, key=lambda penalty: correlation(tried[penalty]))
    return solve(np.arange(len(targets)), best), tried[best]


def ridge(task: Task, features: Pooled) -> Member:
    """A linear model, solved in the dual, as there are more features than proteins."""
    x, arrays = _standardised(task, features)
    dual, held_out = _kernel_ridge(task, x @ x.T / np.float32(x.shape[1]))
    arrays |= {"weight": x.T @ dual / np.float32(x.shape[1]), "bias": np.zeros(task.classes)}
    return Member(TableHead("linear", features, arrays), held_out)


def kernel_machine(task: Task, features: Pooled) -> Member:
    """Ridge regression with a Gaussian kernel, on the leading principal components."""
    x, arrays = _standardised(task, features)
    _, singular, axes = randomized_svd(x, min(128, *x.shape), n_iter=2, random_state=task.seed)
    axes = axes.T / np.sqrt(singular + 1e-6)  # half whitened: the first few axes would rule
    projection = (axes / np.sqrt(2 * (x @ axes).var(axis=0).sum())).astype(np.float16)
    support = (x @ projection.astype(np.float32)).astype(np.float16)
    points = support.astype(np.float32)
    dual, held_out = _kernel_ridge(task, gaussian_kernel(points, points))
    arrays |= {
        "projection": projection,
        "support": support,
        "weight": dual,
        "bias": np.zeros(task.classes),
    }
    return Member(TableHead("kernel", features, arrays), held_out)


def _refitted(
    task: Task,
    kind: Literal["linear", "perceptron", "trees"],
    features: Pooled,
    table: np.ndarray,
    scaling: Arrays,
    fit: Callable[[np.ndarray, np.ndarray], Arrays],
) -> Member:
    """`fit` takes rows and their weights. `table` has already been through `scaling`."""
    one_of_each = np.unique(task.y, return_index=True)[1]  # weightless: a fold may lack a class
    neutral = {"mean": np.zeros(1), "scale": np.ones(1)} if scaling else {}
    held_out = np.zeros((len(table), task.classes))
    for train, held in splits(task.folds):
        arrays = fit(np.r_[train, one_of_each], np.r_[task.weights[train], np.zeros(task.classes)])
        held_out[held] = TableHead(kind, features, arrays | neutral).apply(table[held])
    arrays = fit(np.arange(len(table)), task.weights)
    return Member(TableHead(kind, features, arrays | scaling), held_out)


def logistic(task: Task, features: Pooled, penalty: float) -> Member:
    """Logistic regression, with an L2 `penalty` for each feature."""
    x, scaling = _standardised(task, features)

    def fit(rows: np.ndarray, weights: np.ndarray) -> Arrays:
        regression = LogisticRegression(C=1 / (penalty * x.shape[1]), max_iter=1000)
        regression.fit(x[rows], task.y[rows], sample_weight=weights)
        first = task.classes - len(regression.coef_)  # two classes share one margin, the second's
        weight = np.pad(regression.coef_.T, ((0, 0), (first, 0)))
        return {"weight": weight, "bias": np.pad(regression.intercept_, (first, 0))}

    return _refitted(task, "linear", features, x, scaling, fit)


def perceptron(task: Task, features: Pooled, hidden: int = 48) -> Member:
    """One hidden layer, trained for a fixed number of steps, so nothing is stopped on a score."""
    x, scaling = _standardised(task, features)
    inputs, y = torch.from_numpy(x), torch.from_numpy(task.y)

    def fit(rows: np.ndarray, weights: np.ndarray) -> Arrays:
        torch.manual_seed(task.seed)
        first, last = nn.Linear(x.shape[1], hidden), nn.Linear(hidden, task.classes)
        network = nn.Sequential(first, nn.ReLU(), Dropout(0.3), last)
        steps = 20 + int(4.5 * np.sqrt(len(rows)))
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=1.0, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-4, total_steps=steps)
        chances = torch.from_numpy(weights)
        for drawn in torch.multinomial(chances, steps * 128, replacement=True).view(steps, -1):
            drawn = torch.from_numpy(rows)[drawn]
            mask = (
                torch.rand(x.shape[1]) < 0.5
            ) * 2.0  # one for the batch: masks cost more than sums
            logits = network(inputs[drawn].mul_(mask))
            optimiser.zero_grad()
            nn.functional.cross_entropy(logits, y[drawn], label_smoothing=0.05).backward()
            optimiser.step()
            schedule.step()
        learnt: dict[str, Any] = {
            "hidden": first.weight.T.half(),
            "hidden_bias": first.bias,
            "weight": last.weight.T,
            "bias": last.bias,
        }
        return {name: tensor.detach().numpy() for name, tensor in learnt.items()}

    return _refitted(task, "perceptron", features, x, scaling, fit)


def boosted_trees(task: Task, features: Pooled) -> Member:
    """Shallow trees, which suit rules that hold only together: small, and with a cysteine motif."""
    table = features.table(task.batch)

    def fit(rows: np.ndarray, weights: np.ndarray) -> Arrays:
        trees = make_classifier(
            "xgboost",
            task.seed,
            n_estimators=120,
            max_depth=3,
            learning_rate=0.05,
            colsample_bytree=0.4,
        )
        trees.fit(table[rows], task.y[rows], sample_weight=weights)
        return export_trees(trees, np.arange(table.shape[1])).arrays()

    return _refitted(task, "trees", features, table, {}, fit)
