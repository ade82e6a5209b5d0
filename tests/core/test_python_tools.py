"""scikit-learn, notebooks, editors and shells."""

import json
import pickle
import subprocess

import jsonschema
import numpy as np
import pandas as pd
import pytest
from awkward import EXAMPLES
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import recipe, table_of

import sqlprep as sp
from sqlprep.cli.main import execute
from sqlprep.recipe.json_schema import recipe_schema

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(120, 3)), columns=["a", "b", "c"], index=RANDOM.permutation(120) + 500)
Y = (X["a"] + RANDOM.normal(size=120) > 0).map({True: "yes", False: "no"})
X = X.mask(RANDOM.random(X.shape) < 0.1)
PREPARE = sp.Recipe(sp.Impute(), sp.Scale(ddof=0))


@pytest.mark.parametrize("features", [X, X.to_numpy()], ids=["frame", "array"])
def test_a_pipeline_scores_as_with_scikit_learns_own_steps(features):
    ours = make_pipeline(sp.Transformer(PREPARE), LogisticRegression())
    theirs = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), LogisticRegression())
    scores = [
        cross_val_score(model, features, Y, scoring="neg_log_loss", error_score="raise") for model in (ours, theirs)
    ]
    assert scores[0] == pytest.approx(scores[1])


def test_it_clones_pickles_and_names_its_features():
    data = X.assign(id=range(120), city=["Rio", "Lima"] * 60)
    steps = "split", "impute", "one_hot"
    transformer = clone(sp.Transformer(recipe(*steps, id="id", target="label")).set_output(transform="pandas"))
    result = transformer.fit_transform(data, Y)
    assert list(result) == list(transformer.get_feature_names_out()) == ["a", "b", "c", "city_lima", "city_rio"]
    assert result.index.equals(X.index)
    assert result["a"][X["a"].notna()].equals(X["a"].dropna())
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(transformer)).transform(data), result)
    assert transformer.set_output(transform="polars").transform(data).columns == list(result)


def test_targets_are_encoded_out_of_fold_in_fit_transform():
    data, y = pd.DataFrame({"key": [f"k{i}" for i in range(400)]}), RANDOM.integers(0, 2, 400)
    encoded = sp.Transformer(recipe("target_encode")).fit_transform(data, y)[:, 0]
    assert np.ptp(encoded) == 0 or abs(np.corrcoef(encoded, y)[0, 1]) < 0.2


@pytest.mark.parametrize("step", [{"filter": {"keep": "a > 0"}}, {"sample": {"n": 120, "replace": True}}])
def test_steps_that_would_misalign_rows_are_refused(step):
    with pytest.raises(sp.Error, match="drops or repeats rows, so they would no longer match y"):
        sp.Transformer(recipe(step)).fit_transform(X, Y)


def test_notebook_displays_keep_markup_as_text():
    name = "<script>x</script>"
    data, unfitted = table_of({name: ["<img src=x>", "b"]}), recipe({"ordinal": {"columns": name, "suffix": "n"}})
    fitted = unfitted.fit(data)
    for thing in (unfitted, fitted, fitted.transform(data), fitted.check(data), sp.profile(data)):
        shown = thing._repr_html_()
        assert "&lt;script&gt;" in shown
        assert "<script" not in shown
        assert "<img" not in shown


VALIDATOR = jsonschema.Draft202012Validator(recipe_schema())


def test_the_schema_takes_every_example():
    VALIDATOR.check_schema(VALIDATOR.schema)
    for example in EXAMPLES.values():
        VALIDATOR.validate(json.loads(json.dumps(example, default=str)))


@pytest.mark.parametrize(
    "step", ["scal", "select", {"scale": {"metod": "max"}}, {"scale": {"method": "big"}}, {"split": {"test": 2}}]
)
def test_the_schema_refuses_mistakes(step):
    assert not VALIDATOR.is_valid({"steps": [step]})


def test_bash_completes_commands_and_options(capsys):
    assert execute(["completion", "bash"]) == 0
    script = capsys.readouterr().out

    def completed(*words):
        call = (
            f"COMP_WORDS=(sqlprep {' '.join(words)}); COMP_CWORD={len(words)}; _shtab_sqlprep; echo ${{COMPREPLY[*]}}"
        )
        return subprocess.run(
            ["bash"], input=f"{script}\n{call}", capture_output=True, text=True, check=True
        ).stdout.split()

    assert completed("ap") == ["apply"]
    assert completed("run", "--sa") == ["--save"]
