import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]


def test_the_typescript_is_current():
    made = subprocess.check_output([sys.executable, ROOT / "scripts" / "protocol"], text=True)
    assert (ROOT / "web/protocol/index.ts").read_text() == made, (
        "python scripts/protocol > web/protocol/index.ts"
    )
