"""Training and marker discovery, beside the libraries used plainly on the same cores."""

import shutil
import subprocess
import time
import tracemalloc

import numpy as np
import xgboost
from scipy import stats
from sklearn.feature_selection import RFECV, SelectKBest
from sklearn.model_selection import GridSearchCV, LeaveOneOut, RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from engine.assays.cfdna import genome
from engine.assays.cfdna.tracks import SpillFile, make_track
from engine.assays.cfdna.training import boosters
from engine.assays.cfdna.training.discovery import discover
from engine.assays.qpcr.training.selection import RANKING, RANKING_BINS, RANKING_ROUNDS, Data, eliminate
from engine.assays.urobiome.training.forest import forest_importance
from engine.core.jobs import CORES, UNWATCHED
from engine.core.options import Choices
from engine.stats.crossval import cross_validate, leave_one_out, repeated_folds
from engine.workflow.examples import example_cohort
from tests.benchmarks.measure import fastest, report
from tests.helpers import pool, trained


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return peak


def example_markers():
    cohort = pool(*example_cohort("qpcr"))
    group = cohort.group(cohort.samples)
    names = sorted(group.samples[0].values)
    values = np.array([[sample.values[name] for name in names] for sample in group.samples])
    return Data(names, values, group.labels, group.patients)


def ranking_peer():
    return xgboost.XGBClassifier(
        n_estimators=RANKING_ROUNDS, max_bin=RANKING_BINS, importance_type="total_gain", n_jobs=1, **RANKING
    )


def elimination():
    data = example_markers()
    found, ours = timed(lambda: eliminate(data, leave_one_out(data.labels, data.patients), UNWATCHED))
    peer, theirs = timed(lambda: RFECV(ranking_peer(), cv=LeaveOneOut(), n_jobs=CORES).fit(data.values, data.labels))
    accuracies = f"accuracy {max(found.accuracies):.3f} against {peer.cv_results_['mean_test_score'].max():.3f}"
    report("Recursive elimination, leave-one-out, 163 × 20", ours, "RFECV, same booster", theirs, accuracies)


def training():
    """The peer does the same fits, but none of the grey zone, the baseline panel or the report."""
    data = example_markers()
    values, labels = data.values, data.labels
    booster = xgboost.XGBClassifier(learning_rate=0.2, max_bin=16, min_child_weight=0.5, subsample=0.7, n_jobs=1)
    search = GridSearchCV(booster, {"max_depth": [3, 2, 1], "n_estimators": [50, 20]}, scoring="neg_brier_score")

    def plain():
        nested = make_pipeline(RFECV(ranking_peer(), scoring="roc_auc"), search)
        folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=5, random_state=1)
        areas = cross_val_score(nested, values, labels, cv=folds, scoring="roc_auc", n_jobs=CORES)
        chosen = RFECV(ranking_peer(), cv=LeaveOneOut(), n_jobs=CORES).fit_transform(values, labels)
        for folds in (51, LeaveOneOut()):
            cross_val_score(search.fit(chosen, labels).best_estimator_, chosen, labels, cv=folds, n_jobs=CORES)
        return areas.mean()

    found, ours = timed(lambda: trained(*example_cohort("qpcr")))
    area, theirs = timed(plain)
    remark = f"honest AUC {found.model.card.reference.auc.value:.3f} against {area:.3f}"
    report("Default qPCR training, 163 × 20", ours, "the same fits in scikit-learn", theirs, remark)


def boosting():
    random = np.random.default_rng(0)
    labels = np.arange(72) < 31
    share = labels * random.lognormal(np.log(0.06), 1, 72).clip(0, 0.7) + random.normal(0, 0.02, 72)
    healthy = random.choice([0.15, 0.8], 113_052)
    values = (
        healthy + np.outer(share, np.where(healthy < 0.5, 0.5, -0.5)) + random.normal(0, 0.06, (72, len(healthy)))
    ).astype(np.float32)
    folds = repeated_folds(labels, np.arange(72), 3, 10, 1)

    def screened():
        fit = boosters.screening_fitter(np.arange(len(healthy)), values, labels, boosters.METHYLATION_ETA, 1, UNWATCHED)

        def learn(rows, held_out):
            booster, columns = fit(rows)
            return [(booster.scores(values[np.ix_(held_out, columns)]), 0.5)]

        return np.mean(cross_validate(learn, labels, folds, UNWATCHED)[0].aucs)

    def plain(rows, held_out):
        settings = {"max_depth": 3, "eta": 0.01, "subsample": 0.7, "colsample_bytree": 0.6, "min_child_weight": 1.25}
        best = SelectKBest(k=boosters.SCREENED).fit(values[rows], labels[rows])
        data = xgboost.DMatrix(best.transform(values[rows]), labels[rows])
        booster = xgboost.train(
            {"objective": "binary:logistic", "nthread": 1, "max_bin": boosters.METHYLATION_BINS, **settings}, data, 200
        )
        return [(booster.inplace_predict(best.transform(values[held_out])), 0.5)]

    area, ours = timed(screened)
    their_area, theirs = timed(lambda: np.mean(cross_validate(plain, labels, folds, UNWATCHED)[0].aucs))
    remark = f"AUC {area:.3f} against {their_area:.3f}; {peak_megabytes(screened):.0f} MB of arrays"
    report("Boosting, 10 × 3-fold, 72 × 113,052", ours, "SelectKBest and XGBoost", theirs, remark)


def forest():
    random = np.random.default_rng(0)
    values, labels = random.random((51, 85)), np.arange(51) < 27
    ours = fastest(lambda: forest_importance(values, labels, 1500, 1, UNWATCHED))
    script = (
        "library(randomForest); x = matrix(runif(51 * 85), 51); y = factor(1:51 <= 27); cat(min(replicate(3, "
        "system.time(randomForest(x, y, ntree = 1500, importance = TRUE))[3])))"
    )
    said = subprocess.run(["Rscript", "-e", script], capture_output=True).stdout if shutil.which("Rscript") else b""
    report(
        "Forest with MDA, 1,500 trees, 51 × 85",
        ours,
        "R's randomForest" if said else "R is not installed",
        float(said or 0),
    )


def markers():
    random = np.random.default_rng(0)
    values = random.standard_normal((28, 5_000_000), dtype=np.float32) * 0.05 + 0.5
    values[:14, ::50] += 0.35
    values[random.random(values.shape, dtype=np.float32) < 0.05] = np.nan
    keys = genome.make_keys(np.arange(5_000_000) // 250_000, np.arange(5_000_000) % 250_000 * 2)
    tracks = [make_track(SpillFile(), keys, row, [0] * 24, np.empty(0)) for row in values]

    def ours():
        return discover(tracks[:14], tracks[14:], (), Choices({}), UNWATCHED)

    def theirs():
        moments = [
            (np.nanmean(group, 0), np.nanstd(group, 0, ddof=1), (~np.isnan(group)).sum(0))
            for group in (values[:14], values[14:])
        ]
        return stats.ttest_ind_from_stats(*moments[0], *moments[1], equal_var=False)

    report(
        "Marker discovery, 28 × 5 million windows",
        fastest(ours),
        "NumPy and SciPy",
        fastest(theirs),
        f"{peak_megabytes(ours):.0f} MB of arrays",
    )


BENCHMARKS = (elimination, training, boosting, forest, markers)
