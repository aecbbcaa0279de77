"""Pictures and printed tables."""

import os

from firmware_bridge.cache_folder import spare_cache_folder, users_cache_folder

# With no writable home, matplotlib would warn, and index the fonts afresh on every run.
if not users_cache_folder() and (_spare := spare_cache_folder()):
    os.environ.setdefault("MPLCONFIGDIR", str(_spare / "matplotlib"))
