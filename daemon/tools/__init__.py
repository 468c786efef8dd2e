"""The tools. Any module here or in a sub-package that has a `toolset` is served."""

import importlib
import pkgutil

from backline.daemon.mcp.toolset import Toolset
from backline.daemon.shim import TOOLSETS


def load_toolsets() -> list[Toolset]:
    modules = [importlib.import_module(each.name) for each in pkgutil.walk_packages(__path__, f"{__name__}.")]
    toolsets = [module.toolset for module in modules if hasattr(module, "toolset")]
    return sorted(toolsets, key=lambda toolset: TOOLSETS.index(toolset.name))
