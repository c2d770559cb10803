"""A prediction with every stage run, and with what in the sequence speaks for it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from Bio.Data.IUPACData import protein_weights
from threadpoolctl import threadpool_limits

from cristae.descriptors import signals
from cristae.explain.attribution import Attribution, attribute, by_residue, deciding_stage
from cristae.models.batch import Batch
from cristae.predictor import Job, Predictor, as_prediction
from cristae.protein import Prediction, Protein

DETAILS = 25
_WATER, _AVERAGE_AMINO_ACID = 18.0153, 128.0


@dataclass(frozen=True)
class Explanation:
    """`attribution` comes from the model. The properties are rules applied to the sequence."""

    prediction: Prediction
    attribution: Attribution | None
    constructs: list["Explanation"] = field(default_factory=list)

    @property
    def sequence(self) -> str:
        return self.prediction.protein.sequence

    @property
    def presequence(self) -> str:
        return self.sequence[: self.prediction.cleavage_site or 0]

    @property
    def presequence_charge(self) -> int:
        return signals.net_charge(self.presequence)

    @property
    def wheel(self) -> slice:
        """The presequence's most amphipathic 18 residues."""
        starts = range(max(1, len(self.presequence) - 17))
        best = max(starts, key=lambda i: signals.hydrophobic_moment(self.presequence[i : i + 18]))
        return slice(best, min(best + 18, len(self.presequence)))

    @property
    def precursor_mass(self) -> float:
        return kilodaltons(self.sequence)

    @property
    def mature_mass(self) -> float:
        return kilodaltons(self.sequence[len(self.presequence) :])

    @property
    def hydrophobic_segments(self) -> list[slice]:
        return signals.hydrophobic_segments(self.sequence)

    @property
    def cysteine_motifs(self) -> list[tuple[str, slice]]:
        return [
            (name, slice(*found.span()))
            for name, motif in signals.CYSTEINE_MOTIFS.items()
            for found in motif.finditer(self.sequence)
        ]


def kilodaltons(sequence: str) -> float:
    """The average mass, with no modifications."""
    total = sum(protein_weights.get(letter, _AVERAGE_AMINO_ACID) for letter in sequence)
    return (total - _WATER * (len(sequence) - 1)) / 1000


def explain(job: Job, proteins: Sequence[Protein]) -> list[Explanation]:
    """Run every stage on each protein, whatever the screen says."""
    model = job.model
    views = [*model.views, *map(by_residue, model.views)]
    usable = [protein for protein in proteins if not protein.skipped]
    found = {}
    step = 4 * job.runtime.cores  # per-residue states are large
    with threadpool_limits(1):
        for start in range(0, len(usable), step):
            batch = Batch([p.sequence for p in usable[start : start + step]], job.runtime, views)
            for row, verdict in enumerate(model.judge(batch, locate=True)):
                one = batch.take([row])
                found[one.sequences[0]] = (
                    verdict,
                    attribute(*deciding_stage(model, one, verdict), one),
                )
    return [
        Explanation(as_prediction(protein, verdict), attribution)
        for protein in proteins
        for verdict, attribution in [found.get(protein.sequence, (None, None))]
    ]


def survey(
    predictor: Predictor,
    proteins: Sequence[Protein],
    *,
    details: int = DETAILS,
    chosen: Sequence[int] = (),
    constructs: Mapping[int, list[Protein]] | None = None,
    progress: Callable[[str, int, int], None],
) -> tuple[list[Prediction], dict[int, Explanation]]:
    """Predictions for all, and explanations, by row, for a bounded few.

    Those are the `chosen` rows and the wild types of `constructs`; if there are none, up to
    `details` of the likeliest mitochondrial proteins.
    """
    constructs = constructs or {}
    rows = list(dict.fromkeys([*chosen, *constructs]))
    if not chosen and len(proteins) <= details:
        rows = list(range(len(proteins)))
    predictions: list[Prediction] = []
    if len(rows) < len(proteins):
        for prediction in predictor.stream(proteins):
            predictions.append(prediction)
            progress("Predicting", len(predictions), len(proteins))
        ranked = sorted(
            range(len(proteins)), key=lambda row: -(predictions[row].p_mitochondrial or 0)
        )
        rows = rows or [row for row in ranked if not proteins[row].skipped][:details]
    explained = {}
    step = 2 * predictor.job.runtime.cores
    for start in range(0, len(rows), step):
        progress("Explaining", start, len(rows))
        some = rows[start : start + step]
        for row, found in zip(
            some, explain(predictor.job, [proteins[r] for r in some]), strict=True
        ):
            explained[row] = replace(
                found, constructs=explain(predictor.job, constructs.get(row, []))
            )
    progress("Explaining", len(rows), len(rows))
    return predictions or [explained[row].prediction for row in range(len(proteins))], explained
