import numpy as np
import pytest
from Bio.SeqUtils import molecular_weight

from cristae import Predictor, Protein
from cristae.explain.explanation import explain, survey
from cristae.explain.variants import constructs


@pytest.fixture(scope="module")
def predictor():
    return Predictor("fast")


def explained(predictor, sequence):
    return explain(predictor.job, [Protein("protein", sequence)])[0]


def test_cytochrome_c1_shows_its_presequence_and_its_anchor(predictor, known):
    found = explained(predictor, known["CY1"])
    assert found.presequence_charge > 0
    assert found.hydrophobic_segments[-1].start == pytest.approx(285, abs=6)
    mature = known["CY1"][found.prediction.cleavage_site :]
    assert found.mature_mass == pytest.approx(molecular_weight(mature, "protein") / 1000)


def test_a_small_tim_shows_its_cysteine_motif(predictor, known):
    found = explained(predictor, known["TIM10"])
    assert ([name for name, _ in found.cysteine_motifs], found.presequence) == (["twin CX3C"], "")


def test_every_stage_runs_whatever_the_screen_says(predictor, known):
    histone = explained(predictor, known["H4"]).prediction
    assert (histone.prediction, len(histone.probabilities)) == ("not_mitochondrial", 4)


def test_a_tail_anchor_drives_its_proteins_call(predictor, known):
    windows, effects = vars(explained(predictor, known["FIS1"]).attribution).values()
    assert windows[np.argmax(effects)].start >= 120


def test_a_cropped_middle_gets_no_attribution(predictor, made_up):
    windows = explained(
        predictor, "MLRSALRRLSSTAARRPLSTS" + made_up(1, 2000)[0]
    ).attribution.windows
    assert (windows[0].start, windows[-1].stop) == (0, 2021)
    assert all(window.stop <= 320 or window.start >= 1941 for window in windows)


def test_a_lost_or_buried_presequence_no_longer_shows(predictor, known):
    proteins = [Protein("SOD2", known["SODM"])]
    changed = constructs(proteins, ["p.Phe2_Thr26del"], ["N:GFP", "C:GFP"])
    _, details = survey(predictor, proteins, constructs=changed, progress=lambda *_: None)
    assert [bool(each.presequence) for each in (details[0], *details[0].constructs)] == [
        True,
        False,
        False,
        True,
    ]


def test_details_are_bounded_and_go_to_the_likeliest_hits(predictor, known):
    proteins = [Protein(name, known[name]) for name in ("H4", "SODM", "CALM", "CY1")]
    predictions, details = survey(predictor, proteins, details=2, progress=lambda *_: None)
    assert (len(predictions), set(details)) == (4, {1, 3})
