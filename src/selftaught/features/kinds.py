"""The front end for each kind of data."""

from importlib import import_module

from selftaught.data import Samples
from selftaught.errors import InputError
from selftaught.features.front_end import FrontEnd, Options

_MODULES = {"image": "images", "audio": "audio", "signal": "signals", "text": "text", "table": "tables"}
# Atoms from a pool are no better than those from the labelled samples, and those from junk are worse.
TAUGHT_BY_POOL = ("text",)
# No front end learns from more samples than this, so a larger pool is sampled.
MOST_TEACHERS = {"image": 500, "audio": 500, "signal": 1000, "text": 30_000, "table": 10_000}
FRONT_END_MODULES = [f"selftaught.features.{name}" for name in (*_MODULES.values(), "pretrained", "mixed")]


def learn_front_end(
    labelled: Samples, pool: Samples | None, options: Options, encoder: str | None
) -> FrontEnd:
    """The default front end for the samples' kind, with a pretrained `encoder` beside it."""
    if options.vary and labelled.kind != "image":
        raise InputError(f"vary applies to images only, and these samples are of kind {labelled.kind}")
    module = import_module(f"selftaught.features.{_MODULES[labelled.kind]}")
    front_end: FrontEnd = module.learn(labelled, pool, options)
    if encoder is None:
        return front_end
    from selftaught.features.pretrained import chosen_encoder, with_encoder

    name = chosen_encoder(front_end, labelled, pool) if encoder == "auto" else encoder
    if name is None:
        return front_end
    wrapped = with_encoder(front_end, name, labelled.kind)
    return wrapped.with_products(labelled, options.n_jobs) if labelled.kind == "text" else wrapped
