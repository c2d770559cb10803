import pandas as pd
import pytest
from Bio import SeqIO

import cristae
from cristae import CristaeError, Predictor, Protein
from cristae.predictor import Job

EXPECTED = {
    "TOM20": "outer_membrane",
    "FIS1": "outer_membrane",
    "COX17": "intermembrane_space",
    "CY1": "inner_membrane",
    "H4": "not_mitochondrial",
    "CALM": "not_mitochondrial",
}


@pytest.mark.parametrize("model", ["default", "fast"])
def test_well_known_proteins_get_their_place(known, model):
    """They are in the training data: this checks the plumbing, not the accuracy."""
    found = cristae.predict({name: known[name] for name in EXPECTED}, model)
    assert {each.protein.id: each.prediction for each in found} == EXPECTED
    assert {each.protein.id for each in found if each.cleavage_site} == {"CY1"}
    for each in found[:4]:
        assert sum(each.probabilities.values()) == pytest.approx(1)
        assert each.plausible[0] == each.prediction


@pytest.mark.parametrize("model", ["mito-mixer", "submito-xgboost"])
def test_a_model_with_no_screen_still_turns_a_histone_away(known, model):
    found = cristae.predict([known["H4"], known["CY1"]], model)
    assert [each.prediction for each in found] == ["not_mitochondrial", "inner_membrane"]


def test_assume_mito_places_everything(known):
    (histone,) = cristae.predict(known["H4"], "fast", assume_mito=True)
    assert (histone.p_mitochondrial, histone.prediction in set(cristae.Compartment)) == (None, True)


def test_results_do_not_depend_on_order_company_threads_or_cache(known):
    def run(names, **options):
        found = cristae.predict({name: known[name] for name in names}, "fast", **options)
        return {each.protein.id: each.row() for each in found}

    together = run(known, threads=1, cache=False)
    run(known)
    for other in (
        run(known),
        run(reversed(known), threads=3, cache=False),
        run(["CY1"], cache=False),
    ):
        for name, row in other.items():
            assert row == pytest.approx(together[name], abs=1e-4)


def test_every_record_gets_its_row_and_each_sequence_is_judged_once(known, monkeypatch):
    judged, judge = [], Job.judge
    monkeypatch.setattr(Job, "judge", lambda job, chunk: judged.extend(chunk) or judge(job, chunk))
    sequences = [known["CY1"], "MK", known["CY1"], "ACGT" * 30, known["H4"][1:]]
    found = cristae.predict(sequences, "fast", cache=False)
    assert [each.prediction for each in found] == [
        "inner_membrane",
        "skipped",
        "inner_membrane",
        "skipped",
        "not_mitochondrial",
    ]
    assert [bool(each.notes) for each in found] == [False, True, False, True, True]
    assert len(judged) == 2


@pytest.mark.parametrize("model", ["fast", "submito-xgboost"])
def test_the_shortest_the_oddest_and_a_long_protein_are_answered(made_up, model):
    sequences = ["MKTAYIAKQR", "MKTUYIOKQRBZJXLLVNEDAA", *made_up(1, 3000)]
    found = cristae.predict(sequences, model, assume_mito=True)
    assert [sum(each.probabilities.values()) for each in found] == pytest.approx([1, 1, 1])


def test_python_takes_paths_text_and_records(example):
    expected = cristae.predict(example, "fast").to_dataframe()
    assert expected.shape == (8, 12)
    for source in (str(example), [example], example.read_text(), SeqIO.parse(example, "fasta")):
        assert cristae.predict(source, "fast").to_dataframe().equals(expected)
    frame = pd.DataFrame({"ID": ["a"], "seq": ["MKTAYIAKQRQISFVK"]})
    assert [each.protein for each in cristae.predict(frame, "fast")] == [
        Protein("a", "MKTAYIAKQRQISFVK")
    ]
    with pytest.raises(CristaeError, match="cannot be read"):
        cristae.predict("absent.fasta")


def test_a_stream_is_read_no_further_than_needed(known):
    read = []
    endless = (read.append(n) or Protein(str(n), known["H4"]) for n in range(10**6))
    assert next(Predictor("fast", threads=1).stream(endless)).protein.id == "0"
    assert len(read) < 100
