import hashlib
import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from engine.assays.qpcr.training.classifiers import Recipe, balanced_weights
from engine.core.errors import InputError
from engine.core.jobs import UNWATCHED
from engine.domain.model import Evidence
from engine.workflow.models import library
from engine.workflow.models.file import encode_model, load_model
from tests.helpers import batch, unzipped, zipped

RANDOM = np.random.default_rng(0)
X = RANDOM.random((80, 4)).round(1)  # rounded, so that new values land exactly on thresholds
Y = X[:, 0] + RANDOM.normal(0, 0.3, 80) > 0.6
NEW = RANDOM.random((200, 4)).round(1)


def edited(change, checksum=True):
    members = unzipped(encode_model(library.find_model("prostate-demo")))
    document = json.loads(members["model.json"])
    change(document)
    members["model.json"] = json.dumps(document).encode()
    if checksum:
        members["model.sha256"] = hashlib.sha256(members["model.json"]).hexdigest()
    return zipped(members)


def loop(document):
    nodes = document["model"]["parameters"]["classifier"]["trees"]
    nodes["left"][:2] = nodes["right"][:2] = [1, 0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (edited(lambda d: d["model"]["card"].update(evidence="local"), checksum=False), "altered"),
        (edited(lambda d: d.update(format=4)), "newer"),
        (edited(lambda d: d["model"]["parameters"]["markers"][0].update(low=-99)), "known answers"),
        (edited(lambda d: d["model"].pop("known")), "damaged"),
        (edited(loop), "damaged"),
        (edited(lambda d: d["model"]["card"].update(evidence="published")), "claims published"),
        (edited(lambda d: None)[:500], "damaged"),
        (zipped({"model.pkl": "x"}), "not a UroCall model"),
    ],
)
def test_a_bad_model_file_is_refused(content, cause, write):
    with pytest.raises(InputError, match=cause):
        library.find_model(str(write("m.urocall", content)))


def test_the_evidence_of_each_bundled_model():
    models, problems = library.all_models()
    assert not problems
    assert {m.card.name: m.card.evidence for m in models if not m.card.name.endswith("-demo")} == {
        "wci-genus": "published",
        "wci-species": "published",
        "prostate-exometh": "external",
        "cfdna-cnv": "external",
    }
    assert all(m.card.evidence is Evidence.SIMULATED for m in models if m.card.name.endswith("-demo"))


def test_the_library_never_replaces_a_model(home):
    model = library.retitled(library.find_model("prostate-demo"), "../Our panel")
    other = replace(model, card=replace(model.card, version="2"))
    assert [library.add_model(each).card.name for each in (model, model, other)] == [
        "our-panel",
        "our-panel",
        "our-panel-2",
    ]
    assert load_model(home / "models" / "our-panel.urocall").card.version == "1"


def test_a_missing_default_model_scores_nothing(write):
    scored = batch(write("t.csv", "Genus,S\nPorphyromonas,5000\n"), default_models={"urobiome": "gone"})
    assert not scored.results and "gone" in str(scored.problems[0])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        (
            Recipe("forest", {}),
            lambda: RandomForestClassifier(class_weight="balanced", random_state=1).fit(X, Y).predict_proba(NEW)[:, 1],
        ),
        (Recipe("bayes", {}), lambda: GaussianNB(priors=[0.5, 0.5]).fit(X, Y).predict_proba(NEW)[:, 1]),
        (
            Recipe("logistic", {}),
            lambda: LogisticRegression(class_weight="balanced").fit(X, Y).predict_proba(NEW)[:, 1],
        ),
        (
            Recipe("svc", {"gamma": 1}),
            lambda: 1 / (1 + np.exp(-SVC(class_weight="balanced").fit(X, Y).decision_function(NEW))),
        ),
        (
            Recipe("mlp", {}),
            lambda: (
                MLPClassifier((16,), solver="lbfgs", max_iter=100, random_state=1)
                .fit(X, Y, balanced_weights(Y))
                .predict_proba(NEW)[:, 1]
            ),
        ),
    ],
)
def test_stored_classifiers_score_as_scikit_learn_does(recipe, expected):
    assert recipe.fit(X, Y, 1, UNWATCHED).scores(NEW) == pytest.approx(expected(), abs=1e-9)
