"""The header of an older model file, as today's format would have written it."""

from typing import Any

Node = dict[str, Any]
_ESTIMATORS = ("SelfTaughtClassifier", "SelfTaughtDetector", "SelfTaughtOneClass", "SelfTaughtFeatures")
# By class, what the absence of a field means in format 1, where that is not the field's default.
_ADDED_IN_2: dict[str, Node] = {
    "SelfTaughtClassifier": {
        "fingerprint_side_": 64,  # pictures were shrunk to this side before they were hashed
        "fingerprint_bits_": 64,
        "needs_values_": False,
        "novelty_": None,
        "longest_recording_": 0.0,
    },
    "calibration": {"margin_weight": 1 / 3, "rival_weight": 0.0, "distance_weight": 0.0},
    "folder-encoder": {"weights_only": True},
    "pretrained-front-end": {"recipe": 1},
    "schema": {"whole_tiffs": False},
}


def upgraded(tree: Any, version: int) -> Any:
    """A field that is still missing takes its class's default, which must stay what older files meant."""
    if version < 2:
        tree = _with_fields(tree, _ADDED_IN_2)
    if version < 3 and isinstance(tree, dict) and tree.get("class") in _ESTIMATORS:
        tree = _model(tree["class"], tree["fields"])
    return tree


def _with_fields(node: Any, added: dict[str, Node]) -> Any:
    if isinstance(node, list):
        return [_with_fields(item, added) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: _with_fields(value, added) for key, value in node.items()}
    if isinstance(name := node.get("class"), str) and name in added:
        node["fields"] = added[name] | node["fields"]
    return node


def _model(estimator: str, old: Node) -> Node:
    """Until format 2, a file held an estimator's attributes. Those that end in `_` were learned."""
    model = {
        "estimator": estimator,
        "arguments": {"dict": {name: value for name, value in old.items() if not name.endswith("_")}},
        "block_gains": old["channel_gains_"],
        **_learned(old, "schema", "front_end", "n_pool", "n_labelled", "longest_recording", "needs_values"),
        **_learned(old, "n_features_in", "feature_names_in", "n_features_out"),
    }
    if "calibration_" in old:
        parts = _learned(old, "head", "calibration", "novelty", "evidence")
        model["predictor"] = _object("class-predictor", coding=old["labels_"], **parts)
        sizes = {"bits": old["fingerprint_bits_"], "picture_side": old["fingerprint_side_"]}
        model["known"] = _object("known-samples", hashes=old["labelled_fingerprints_"], **sizes)
    if "threshold_" in old:
        parts = _learned(old, "places", "gains", "head", "threshold")
        model["predictor"] = _object("one-class-predictor", **parts)
        model |= {"n_labelled": old["n_usual_"], "needs_values": True}
    if "finder_" in old:
        model["finder"] = _object("event-finder", **old["finder_"]["fields"], evidence=old["event_evidence_"])
    return _object("model", **model)


def _learned(old: Node, *names: str) -> Node:
    return {name: old[f"{name}_"] for name in names if f"{name}_" in old}


def _object(name: str, /, **fields: Any) -> Node:
    return {"class": name, "fields": fields}
