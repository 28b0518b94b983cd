"""Provisions TinyHORS devices and verifies their signatures (docs/host.md).

The names in `__all__` are the public interface. The modules behind them may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tinyhors.errors import TinyHorsError
    from tinyhors.exporting import export_key, handover
    from tinyhors.importing import import_keys
    from tinyhors.key_making import keygen
    from tinyhors.key_plan import KeyOptions
    from tinyhors.listening import listen
    from tinyhors.logs import LogVerifier
    from tinyhors.provisioning import provision
    from tinyhors.receiver import Receiver
    from tinyhors.reporter import Reporter
    from tinyhors.store import Store
    from tinyhors.store.devices import Device
    from tinyhors.verdict import Verdict

__version__ = "0.1.0"

__all__ = [
    "Device",
    "KeyOptions",
    "LogVerifier",
    "Receiver",
    "Reporter",
    "Store",
    "TinyHorsError",
    "Verdict",
    "export_key",
    "handover",
    "import_keys",
    "keygen",
    "listen",
    "provision",
]

# Each is imported when it is first used, so that a command loads only what it runs.
_MODULES = {
    "Device": "store.devices",
    "KeyOptions": "key_plan",
    "LogVerifier": "logs",
    "Receiver": "receiver",
    "Reporter": "reporter",
    "Store": "store",
    "TinyHorsError": "errors",
    "Verdict": "verdict",
    "export_key": "exporting",
    "handover": "exporting",
    "import_keys": "importing",
    "keygen": "key_making",
    "listen": "listening",
    "provision": "provisioning",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'tinyhors' has no attribute {name!r}")
        return getattr(import_module(f"tinyhors.{_MODULES[name]}"), name)
