"""The code that runs inside sclang.

`class`, `SystemOverwrites` and `attach.scd` are installed in the person's IDE, where an old copy must go on
working after an upgrade. Only a managed sclang compiles `managed`. The daemon sends the other scripts each
time that it connects.
"""

from pathlib import Path

BRIDGE = Path(__file__).parent
