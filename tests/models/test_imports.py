import pkgutil
import re
import subprocess
import sys

import pytest

import newspop
import newspop_models
from newspop_models import model_file, newsworthiness

RESEARCH = re.compile(r"newspop_models\.(paper\d|experiments|mars|resampling)\b")

SERVING = """
import numpy as np
from newspop_models import Newsworthiness
from newspop_models.data.items import as_item_table
from newspop_models.data.trails import Trails
from newspop_models.data.training_set import AGES, TrainingSet
from newspop_models.explanation import text_effects
from newspop_models.model_file import dump_post_model, dump_scorer, load_model
from newspop_models.training.accuracy import Accuracy
from newspop_models.training.fitting import fit_scorer
from newspop_models.training.rounds import Round
from newspop_models.training.schedule import LearnerOffsets

counts = np.arange(240.0)
items = as_item_table({"title": [f"Item {count}" for count in counts]})
trails = Trails.of([[600, count // 2, -1] for count in counts], counts, counts, items.published)
examples = TrainingSet(items, counts, trails, np.ones((len(counts), len(AGES), 4)))
scorer = load_model(dump_scorer(fit_scorer(examples, 86_400)))
text_effects(scorer.model, items)
Round(scorer, examples, len(examples), LearnerOffsets()).run()
Accuracy.of_backtest(examples, 86_400).as_stats()
load_model(dump_post_model(Newsworthiness().fit(items.title[:20], [0, 1] * 10, {})))
"""


def modules_after(program):
    command = [sys.executable, "-c", f"{program}\nimport sys\nprint(*sys.modules)"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.split()


def test_fitting_loading_and_serving_the_default_models_imports_no_research():
    modules = modules_after(SERVING)
    assert "newspop_models.popularity.model" in modules
    assert list(filter(RESEARCH.match, modules)) == []


def test_importing_the_packages_imports_no_model():
    assert "numpy" not in modules_after("import newspop, newspop_models, newspop_models.newsworthiness")


@pytest.mark.parametrize("package", [newspop, newspop_models, newsworthiness])
def test_a_package_has_the_names_that_it_lists_and_no_others(package):
    assert [getattr(package, name).__name__ for name in package.__all__] == package.__all__
    assert set(package.__all__) <= set(dir(package))
    assert not hasattr(package, "Missing")


@pytest.mark.parametrize("name", model_file.KINDS.values())
def test_each_kind_names_its_class_where_it_is_defined(name):
    kind = pkgutil.resolve_name(name)
    assert f"{kind.__module__}:{kind.__name__}" == name
