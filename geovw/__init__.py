"""Learn from geotagged documents where on Earth a text is about or from."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from geovw.errors import GeovwError

if TYPE_CHECKING:
    from geovw.evaluation.evaluate import evaluate
    from geovw.evaluation.recalibrate import calibrate
    from geovw.model.model import Model, UnfamiliarTextWarning, load
    from geovw.pipeline.audit import audit
    from geovw.pipeline.estimator import Geolocator
    from geovw.pipeline.train import train

__version__ = "0.1.0"
__all__ = [
    "Geolocator",
    "GeovwError",
    "Model",
    "UnfamiliarTextWarning",
    "audit",
    "calibrate",
    "evaluate",
    "load",
    "train",
]

_HOMES = {
    "Geolocator": "pipeline.estimator",
    "audit": "pipeline.audit",
    "calibrate": "evaluation.recalibrate",
    "evaluate": "evaluation.evaluate",
    "train": "pipeline.train",
}


def __getattr__(name: str) -> Any:
    # On first use, since every job of the workflow imports this package and few need a model.
    if name not in __all__:
        raise AttributeError(f"module 'geovw' has no attribute {name!r}")
    return getattr(import_module(f"geovw.{_HOMES.get(name, 'model.model')}"), name)
