"""The classifiers' arguments, labels and files."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import Split
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import ferulic
from ferulic import (
    MaldiCNNClassifier,
    MaldiMLPClassifier,
    MaldiResNetClassifier,
    MaldiTransformerClassifier,
    SpectralClassifier,
)


@pytest.mark.parametrize(
    ("classifier", "expected"),
    [
        (
            MaldiMLPClassifier(hidden_dim=9, head_dims=(7, 5), use_attention=False),
            {"hidden": [9, 7, 5], "dropout": [0.3, 0.3, 0.2], "gate": False},
        ),
        (
            MaldiCNNClassifier(channels=(4, 6), kernel_size=(3, 5), head_dim=8),
            {"channels": [4, 6], "kernel": [3, 5], "dense": 8},
        ),
        (
            MaldiResNetClassifier(stem_channels=4, stage_channels=(4, 8), blocks_per_stage=(1, 1)),
            {"stem_channels": 4, "channels": [4, 8], "blocks": [1, 1]},
        ),
        (
            MaldiTransformerClassifier(embed_dim=8, depth=1, num_heads=2, pool="cls"),
            {"width": 8, "feed_forward": 32, "heads": 2, "pooling": "class-token"},
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:training never beat guessing")
def test_arguments_shape_the_network_and_no_rows_are_kept_for_sets(
    classifier: Any, expected: dict[str, Any], train: Split
) -> None:
    classifier.set_params(epochs=2).fit(train.X, train.y)
    assert expected.items() <= classifier.description_["architecture"].items()
    parts = classifier.description_["provenance"]["parts"]
    assert [part["name"] for part in parts] == ["training", "validation"]
    assert_allclose(classifier.predict_proba(train.X).sum(axis=1), 1)


def test_training_arguments_reach_the_settings(train: Split, small: dict[str, Any]) -> None:
    classifier = MaldiMLPClassifier(
        **small,
        loss="focal",
        warmup_epochs=np.int64(3),
        swa_start_epoch=6,
        use_sam=True,
        class_weight=[1, 2, 3],
        input_transform="log1p+standardize",
        calibrate_temperature=True,
        settings={"training": {"batch_size": 50}},
    ).fit(train.X, train.y)
    settings = classifier.description_["settings"]
    training = {"warmup": 0.25, "swa_start": 0.5, "sam_radius": 0.05, "batch_size": 50}
    assert training.items() <= settings["training"].items()
    assert settings["loss"]["class_weights"] == {"E. coli": 1, "K. oxytoca": 2, "S. aureus": 3}
    assert settings["loss"]["focal_gamma"] == 2
    assert settings["input"]["transform"] == "log1p-standardise"
    assert classifier.temperature_ != 1


@pytest.mark.parametrize("name", ["use_amp", "warping", "cutmix_alpha", "augment"])
def test_an_argument_that_we_lack_is_refused_by_name(name: str) -> None:
    with pytest.raises(TypeError, match=name):
        MaldiCNNClassifier(**{name: None})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"input_dim": 7}, "input_dim is 7"),
        ({"epochs": 0}, "epochs"),
        ({"hidden_dim": 0}, "hidden"),
        ({"hidden_dim": -1}, "-1"),
        ({"learning_rate": -1}, "learning_rate"),
        ({"device": "tpu"}, "tpu"),
        ({"random_state": -1}, "random_state"),
        ({"class_weight": {"nobody": 2}}, "nobody"),
        ({"settings": {"training": {"epoch": 1}}}, "epoch"),
    ],
)
def test_a_bad_value_is_refused_and_leaves_the_fit_alone(
    arguments: dict[str, Any], message: str, fitted: MaldiMLPClassifier, train: Split
) -> None:
    classifier = pickle.loads(pickle.dumps(fitted)).set_params(**arguments)
    with pytest.raises(ValueError, match=message):
        classifier.fit(train.X[:, :10], train.y)
    classifier.set_params(device="cpu")
    assert_array_equal(classifier.predict_proba(train.X), fitted.predict_proba(train.X))


@pytest.mark.parametrize(
    "names", [[10, 9, -1], ["10", "9", "100"], [2.0, 1.0, 0.0], [True, False, False]]
)
def test_labels_keep_their_type_and_columns_follow_classes(
    names: list[Any], train: Split, small: dict[str, Any]
) -> None:
    labels = np.array(names)[np.unique(train.y, return_inverse=True)[1]]
    classifier = MaldiMLPClassifier(**small).fit(train.X, labels)
    predictions = classifier.predict(train.X)
    assert predictions.dtype == labels.dtype
    assert_array_equal(classifier.classes_, np.unique(labels))
    assert_array_equal(
        classifier.classes_[classifier.predict_proba(train.X).argmax(1)], predictions
    )
    assert (predictions == labels).mean() > 0.85


@pytest.mark.parametrize("names", [[10, 9], ["01", "1"], [True, False], ["R", "S"], [1.0, 2.0]])
def test_a_saved_model_comes_back_with_its_labels_and_settings(
    names: list[Any], train: Split, small: dict[str, Any], tmp_path: Path
) -> None:
    labels = np.where(train.y == "E. coli", *names)
    classifier = MaldiMLPClassifier(**small, random_state=3).fit(train.X, labels)
    classifier.save(tmp_path / "m.ferulic")
    loaded = ferulic.load(tmp_path / "m.ferulic")
    assert_array_equal(loaded.predict(train.X), classifier.predict(train.X), strict=True)
    retrained = clone(loaded).fit(train.X, labels)
    assert_array_equal(retrained.predict_proba(train.X), classifier.predict_proba(train.X))


def test_a_missing_or_damaged_file_is_refused(fitted: MaldiMLPClassifier, tmp_path: Path) -> None:
    path = tmp_path / "m.ferulic"
    with pytest.raises(FileNotFoundError):
        ferulic.load(path)
    fitted.save(path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ValueError, match="damaged"):
        ferulic.load(path)


def test_named_columns_must_come_in_their_order(train: Split, small: dict[str, Any]) -> None:
    frame = pd.DataFrame(train.X).add_prefix("bin")
    classifier = MaldiMLPClassifier(**small).fit(frame, train.y)
    with pytest.raises(ValueError, match="same order"):
        classifier.predict(frame.iloc[:, ::-1])


@pytest.mark.filterwarnings("ignore:training never beat guessing")
def test_weights_and_a_warm_start_take_effect(train: Split, small: dict[str, Any]) -> None:
    classifier = MaldiMLPClassifier(**small)
    classifier.fit(train.X, train.y, sample_weight=train.y != "E. coli")
    assert "E. coli" not in classifier.predict(train.X)
    before = classifier.predict_proba(train.X)
    classifier.set_params(epochs=1, learning_rate=1e-9, random_state=1)
    cold = clone(classifier).fit(train.X, train.y).predict_proba(train.X)
    warm = classifier.fit(train.X, train.y, warm_start=True).predict_proba(train.X)
    assert abs(warm - before).mean() < abs(cold - before).mean() / 3


def test_groups_stay_whole_and_a_toml_file_is_a_model(train: Split, tmp_path: Path) -> None:
    (tmp_path / "m.toml").write_text("base = 'linear'\nensemble.members = 2")
    classifier = SpectralClassifier(model=tmp_path / "m.toml", epochs=10)
    classifier.fit(train.X, train.y, groups=np.arange(200) // 4)
    assert classifier.description_["members"] == 2
    assert classifier.description_["provenance"]["parts"][0]["groups"] == 50
    with pytest.raises(ValueError, match="row 199"):
        classifier.fit(train.X, train.y, groups=[*range(199), np.nan])
