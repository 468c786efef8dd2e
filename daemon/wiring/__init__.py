"""How each actor is made and joined to the others: one module an actor, with a function `wire`.

Every module here is loaded, so nothing else needs to name it. A factory imports its actor on first use,
which keeps the idle daemon small.
"""

import importlib
import pkgutil

import structlog

from backline.daemon.rig import Rig

log = structlog.get_logger()


def wire_all(rig: Rig) -> None:
    for found in pkgutil.iter_modules(__path__):
        try:
            importlib.import_module(f"{__name__}.{found.name}").wire(rig)
        except Exception:
            log.exception("wiring failed", actor=found.name)
