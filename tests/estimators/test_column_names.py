"""scikit-learn's pipelines rely on `feature_names_in_` being the columns as they were given."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer

from selftaught import SelfTaughtClassifier, SelfTaughtFeatures, load

Y = np.arange(20) % 2
FRAME = pd.DataFrame(
    {"colour": np.array(["red", "blue"])[Y], "id": range(20), "size": Y + np.arange(20) / 40, "empty": None}
)


@pytest.mark.parametrize(
    "frame", [FRAME, pd.DataFrame({"text": [f"parcel {i} came late" for i in range(20)]})]
)
def test_a_column_transformer_can_name_its_output(frame):
    steps = ColumnTransformer([("own", SelfTaughtFeatures(), list(frame))]).fit(frame)
    assert len(steps.get_feature_names_out()) == steps.transform(frame).shape[1]
    assert steps.named_transformers_["own"].feature_names_in_.tolist() == list(frame)


def test_a_mixed_frame_and_its_array_are_the_same_input(tmp_path):
    FRAME.assign(label=Y).to_csv(tmp_path / "t.csv", index=False)
    SelfTaughtClassifier().fit(tmp_path / "t.csv").save(tmp_path / "m")
    for model in (SelfTaughtClassifier().fit(FRAME, Y), load(tmp_path / "m")):
        assert (model.feature_names_in_.tolist(), model.n_features_in_) == (list(FRAME), 4)
        np.testing.assert_array_equal(model.predict_proba(FRAME.to_numpy()), model.predict_proba(FRAME))
    unnamed = SelfTaughtClassifier().fit(FRAME.to_numpy(), Y)
    assert (hasattr(unnamed, "feature_names_in_"), unnamed.n_features_in_) == (False, 4)


@pytest.mark.parametrize(
    "other", [{"id": range(20)}, {"shop_id": Y + 7}, {"day": pd.date_range("2024-01-01", periods=20)}]
)
def test_so_are_a_frame_without_words_and_its_array(other):
    frame = pd.DataFrame(other | {"size": FRAME["size"]})
    model = SelfTaughtClassifier().fit(frame, Y)
    np.testing.assert_array_equal(model.predict_proba(frame.to_numpy()), model.predict_proba(frame))
