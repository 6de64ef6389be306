"""Cross-validate named models, as in the paper's tables 8 to 17."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse
from sklearn import metrics
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from newspop_models.data.items import Floats, Rows
from newspop_models.experiments.trials import Metrics
from newspop_models.newsworthiness.labels import Labels, folds, label_table
from newspop_models.newsworthiness.model import Newsworthiness
from newspop_models.paper1.words import Lexicon
from newspop_models.paper3.classifiers import CLASSIFIERS
from newspop_models.paper3.features import GROUPS, TAGGED_GROUPS, PostFeatures, joined
from newspop_models.paper3.pipeline import Pipeline, parts
from newspop_models.paper3.tagging import Post, analysed
from newspop_models.paper3.two_layer import fit_layers
from newspop_models.text.hashing import MAX_CHARS

DEFAULT = "default"
BASELINE = "char-logistic"
CRITERIA = "criteria"
"""In place of a group of features: the labelled criteria themselves."""
TWO_LAYERS = {"two-layer" if name == "rf" else f"two-layer+{name}": name for name in CLASSIFIERS}

_STEPS = (
    *("std", "norm", "minmax", "std+info-gain", "std+gain-ratio", "std+chi2", "std+fisher"),
    *("std+pearson", "std+pearson+pca", "std+gain-ratio+pca"),
)


class PaperTable(NamedTuple):
    number: int
    title: str
    models: Sequence[str]


TABLES = (
    *(
        PaperTable(number, f"{name} on each group of features", [name, *(f"{name}@{group}" for group in GROUPS)])
        for number, name in enumerate(("mindist", "svm", "rf"), 8)
    ),
    *(
        PaperTable(number, f"{name} with scaling and selection", [f"{name}+{steps}" for steps in _STEPS])
        for number, name in enumerate(("mindist", "knn", "nb", "svm", "rf"), 11)
    ),
    PaperTable(16, "from the labelled criteria", [f"{name}+std@{CRITERIA}" for name in CLASSIFIERS]),
    PaperTable(
        17, "from predicted criteria, beside a plain baseline and our default", [*TWO_LAYERS, BASELINE, DEFAULT]
    ),
)


def check_name(name: str) -> None:
    if name in (DEFAULT, BASELINE, *TWO_LAYERS):
        return
    pipeline, has_group, group = name.partition("@")
    if has_group and group not in (*GROUPS, CRITERIA):
        raise ValueError(f"{group!r} is not a group of features; they are {', '.join(GROUPS)} and {CRITERIA}")
    try:
        parts(pipeline)
    except ValueError as error:
        others = f"{DEFAULT}, {BASELINE}, two-layer and two-layer+CLASSIFIER"
        raise ValueError(f"{error}. The other models are {others}") from None


def needs_tagger(name: str) -> bool:
    return name.partition("@")[2] in TAGGED_GROUPS


def needs_criteria(name: str) -> bool:
    return name in TWO_LAYERS or name.endswith(f"@{CRITERIA}")


def reads_features(name: str) -> bool:
    return name not in (DEFAULT, BASELINE) and not name.endswith(f"@{CRITERIA}")


@dataclass(frozen=True)
class CrossValidation:
    folds: int = 10
    seed: int = 0
    tagged: bool = False
    lexicon: Lexicon | None = None

    def run(
        self,
        names: Sequence[str],
        texts: Sequence[str],
        relevant: Labels,
        criteria: Mapping[str, Labels],
        jobs: int = 1,
    ) -> Iterator[dict[str, Metrics]]:
        """Each fold's metrics for each model. Only the tagging, which learns nothing, is done outside the folds."""
        labels = label_table(texts, relevant, criteria)
        splits = folds(texts, labels[:, 0], self.folds, self.seed)
        posts = analysed(texts, self.tagged) if any(map(reads_features, names)) else []
        tasks = (delayed(_Fold(self, texts, posts, labels, *split).judged)(names) for split in splits)
        yield from Parallel(jobs, return_as="generator")(tasks)


@dataclass
class _Fold:
    method: CrossValidation
    texts: Sequence[str]
    posts: Sequence[Post]
    labels: Labels
    train: Rows
    test: Rows

    def judged(self, names: Sequence[str]) -> dict[str, Metrics]:
        return {name: judge(self.labels[self.test, 0], self._margins(name)) for name in names}

    @cached_property
    def _features(self) -> dict[str, sparse.csr_array]:
        features = PostFeatures(self.method.tagged, self.method.lexicon, self.method.seed)
        by_group = features.fit([self.posts[row] for row in self.train]).by_group(self.posts)
        return by_group | {"": joined(by_group)}

    def _margins(self, name: str) -> Floats:
        seed = self.method.seed
        known = self.labels[self.train]
        seen = [self.texts[row] for row in self.train]
        unseen = [self.texts[row] for row in self.test]
        if name == DEFAULT:
            criteria = {str(number): column for number, column in enumerate(known.T[1:])}
            return Newsworthiness(seed).fit(seen, known[:, 0], criteria).scores(unseen)[0] - 0.5
        if name == BASELINE:
            return _baseline_margins(seen, known[:, 0], unseen)
        pipeline, _, group = name.partition("@")
        X = sparse.csr_array(self.labels[:, 1:], dtype=float) if group == CRITERIA else self._features[group]
        if name not in TWO_LAYERS:
            return Pipeline(pipeline, seed).fit(X[self.train], known[:, 0]).decision_function(X[self.test])
        first, second = fit_layers(TWO_LAYERS[name], seen, X[self.train], known, seed)
        return second.margins(np.column_stack([each.decision_function(X[self.test]) > 0 for each in first]))


def _baseline_margins(seen: Sequence[str], relevant: Labels, unseen: Sequence[str]) -> Floats:
    """Logistic regression on TF-IDF of character 2-5-grams."""
    grams = TfidfVectorizer(analyzer="char", ngram_range=(2, 5), sublinear_tf=True)
    model = LogisticRegression(C=3, solver="liblinear", random_state=0)
    model.fit(grams.fit_transform(text[:MAX_CHARS] for text in seen), relevant)
    margins: Floats = model.decision_function(grams.transform(text[:MAX_CHARS] for text in unseen))
    return margins


def judge(relevant: Labels, margins: Floats) -> Metrics:
    """AP and AUC judge the order of the margins; the others, their signs."""
    verdicts = margins > 0
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        relevant, verdicts, average="binary", zero_division=0
    )
    return {
        "accuracy": float(np.mean(relevant == verdicts)),
        "precision": float(precision),
        "recall": float(recall),
        "f1": float(f1),
        "ap": float(metrics.average_precision_score(relevant, margins)),
        "auc": float(metrics.roc_auc_score(relevant, margins)),
    }
