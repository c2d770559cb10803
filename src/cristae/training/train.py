"""Make a model folder: fit on all the data, and record how, and how well."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from cristae import __version__
from cristae.errors import CristaeError, TooFewProteins
from cristae.io.accessions import accession
from cristae.models.folder import save_model
from cristae.models.model import Model
from cristae.models.runtime import Runtime
from cristae.training.cascade import Cascade
from cristae.training.config import Config
from cristae.training.evaluation import evaluate_once, headline
from cristae.training.presequences import evaluate_presequences, fit_presequences, load_presequences
from cristae.training.protocols import gather


def train(
    config: Config, runtime: Runtime, folder: Path, *, command: str = "", figures: bool = True
) -> Model:
    """With `figures`, a strict cross-validation comes first, into the subfolder `evaluation`."""
    estimator = config.estimator(runtime)
    if config.presequences and not isinstance(estimator, Cascade):
        raise CristaeError("Only the method cascade has a presequence detector.")
    if config.protocol != "strict" or config.test:
        raise CristaeError("`protocol` and `test` are for 'cristae evaluate'. Take them out.")
    cohort = gather(config, runtime, screens=estimator.screens)
    strict: dict[str, Any] = {}
    if figures:
        try:
            strict = headline(evaluate_once(config, runtime, folder / "evaluation", cohort))
        except TooFewProteins as error:
            runtime.tell(f"The model gets no strict figures. {error}")
    detector = cleavage = None
    if config.presequences and isinstance(estimator, Cascade):
        data, views = load_presequences(runtime), estimator.screen_views()
        detector, cleavage = fit_presequences(data, views, runtime)
        if figures:
            strict["presequences"] = evaluate_presequences(data, views, runtime)
    table = cohort.table.query("trainable")
    model = estimator.fit(table["sequence"], table["label"], table["family"]).exported()
    parameters = estimator.get_params()
    del parameters["runtime"]
    record = {
        "cristae": __version__,
        "command": command,
        "method": config.method,
        "parameters": parameters,
        "seed": config.seed,
        "data": config.data + config.also_train,
        "proteins": table["label"].value_counts().to_dict(),
        "strict": strict,
        "training_accessions": " ".join(sorted(set(table["id"].map(accession)))),
        **model.record,
    }
    model = replace(model, presequence=detector, cleavage=cleavage, record=record)
    save_model(model, folder)
    return model
