"""The tools. Any module here that has a `toolset` is served; nothing else needs to name it."""

import importlib
import pkgutil

from backline.daemon.mcp.toolset import Toolset
from backline.daemon.shim import TOOLSETS


def load_toolsets() -> list[Toolset]:
    modules = [
        importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
    ]
    toolsets = [module.toolset for module in modules if hasattr(module, "toolset")]
    return sorted(toolsets, key=lambda toolset: TOOLSETS.index(toolset.name))
