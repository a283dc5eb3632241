"""A kind's front end: learned anew, or found again for a model file."""

from collections.abc import Iterator
from importlib import import_module
from pkgutil import iter_modules

from selftaught.data import Samples
from selftaught.data.kind import KINDS
from selftaught.errors import InputError
from selftaught.features.front_end import FrontEnd, Options


def learn_front_end(labelled: Samples, pool: Samples | None, options: Options) -> FrontEnd:
    """The default front end for the samples' kind, with any pretrained encoder beside it."""
    if options.vary and not labelled.traits.is_picture:
        raise InputError(f"vary applies to images only, and these samples are of kind {labelled.kind}")
    front_end = labelled.traits.learn(labelled, pool, options)
    if options.encoder is None:
        return front_end
    from selftaught.features.pretrained import chosen_encoder, with_encoder

    name = chosen_encoder(front_end, labelled, pool) if options.encoder == "auto" else options.encoder
    if name is None:
        return front_end
    wrapped = with_encoder(front_end, name, labelled.kind)
    return wrapped.with_products(labelled, options.n_jobs) if wrapped.use.with_products else wrapped


def stored_modules(kind: str) -> Iterator[str]:
    """The modules that define a kind's stored classes, those of its usual models first."""
    folder = import_module(KINDS[kind])
    names = [module.name for module in iter_modules(getattr(folder, "__path__", []), f"{folder.__name__}.")]
    yield from sorted(names, key=lambda name: not name.endswith(".front_end"))
    yield "selftaught.features.pretrained"
