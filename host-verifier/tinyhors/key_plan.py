"""From what a user asks for to a key's settings, and what to tell them about it."""

import secrets
import time
from dataclasses import dataclass, replace

from tinyhors import _core
from tinyhors.errors import TinyHorsError, check_range
from tinyhors.settings import ID_BYTES, LARGEST_16, LARGEST_32, KeySettings
from tinyhors.suites import SUITES, Suite
from tinyhors.text import counted, format_time

DEFAULT_SIGNATURES = 65536
DEFAULT_RESTART_EVERY = 200
DEFAULT_SKEW = 2

_ROWS_A_RESTART = 2
_LEAST_SPARE_RESTARTS = 16
_SIGNATURES_A_SPARE_RESTART = 4096
# Evictions lose far less than one row in this many.
_ROWS_AN_EVICTED_ROW = 1000


@dataclass(frozen=True, kw_only=True)
class KeyOptions:
    """The options of `tinyhors keygen` and `provision`. None takes the default."""

    signatures: int = DEFAULT_SIGNATURES
    open_loop: bool = False
    restart_every: int | None = None
    spare_restarts: int | None = None
    timed: bool = False
    slot: int | None = None
    keys_per_slot: int | None = None
    start: int | None = None
    skew: int | None = None
    test_key: tuple[bytes, bytes] | None = None
    """An id and a seed, for known answers."""


DEFAULT_OPTIONS = KeyOptions()


def find_suite(name: str) -> Suite:
    if name not in SUITES:
        raise TinyHorsError(f"There is no suite {name!r}: choose from {', '.join(SUITES)}.")
    return SUITES[name]


def plan_key(suite: Suite, options: KeyOptions) -> KeySettings:
    check_range("--signatures", options.signatures, 1, LARGEST_32)
    _check_options_apply(suite, options)
    settings = KeySettings(suite, _choose_id(suite, options), options.signatures)
    if settings.has_runs:
        return _plan_rows(settings, options)
    return _plan_slots(settings, options) if options.timed else settings


def _check_options_apply(suite: Suite, options: KeyOptions) -> None:
    timing = (options.slot, options.keys_per_slot, options.start, options.skew)
    if suite.scheme != "mum-hors" and (options.open_loop or options.spare_restarts is not None):
        raise TinyHorsError(f"--open-loop and --spare-restarts are for MUM-HORS, not {suite.name}.")
    if options.restart_every is not None and not options.open_loop:
        raise TinyHorsError("--restart-every needs --open-loop.")
    if options.timed and suite.scheme != "tvpd-hors":
        raise TinyHorsError(f"--timed is for TVPD-HORS, not {suite.name}.")
    if suite.always_timed and not options.timed:
        raise TinyHorsError(f"A {suite.name} key is always timed: give --timed --slot SECONDS.")
    if not options.timed and any(value is not None for value in timing):
        raise TinyHorsError("--slot, --keys-per-slot, --start and --skew need --timed.")


def _choose_id(suite: Suite, options: KeyOptions) -> bytes:
    if options.test_key is None:
        return secrets.token_bytes(ID_BYTES)
    key_id, seed = options.test_key
    if len(key_id) != ID_BYTES or len(seed) != suite.seed_bytes:
        raise TinyHorsError(
            f"A {suite.name} test key is an id of {ID_BYTES} bytes "
            f"and a seed of {suite.seed_bytes}."
        )
    return key_id


def _given(value: int | None, default: int) -> int:
    return default if value is None else value


def _spare_restarts(options: KeyOptions) -> int:
    default = _LEAST_SPARE_RESTARTS + options.signatures // _SIGNATURES_A_SPARE_RESTART
    return _given(options.spare_restarts, default)


def _rows_for_run(signatures: int) -> int:
    rows = _core.mum_rows_for(signatures) if signatures else 0
    return rows + rows // _ROWS_AN_EVICTED_ROW


def _plan_rows(settings: KeySettings, options: KeyOptions) -> KeySettings:
    check_range("--spare-restarts", _spare_restarts(options), 0, LARGEST_32)
    restart_every = 0
    rows = _rows_for_run(options.signatures)
    if options.open_loop:
        restart_every = _given(options.restart_every, DEFAULT_RESTART_EVERY)
        check_range("--restart-every", restart_every, 1, LARGEST_16)
        runs, rest = divmod(options.signatures, restart_every)
        rows = runs * _rows_for_run(restart_every) + _rows_for_run(rest)
    rows += _ROWS_A_RESTART * _spare_restarts(options)
    check_range("The key's rows", rows, 1, LARGEST_32)
    return replace(settings, limit=rows, restart_every=restart_every)


def _plan_slots(settings: KeySettings, options: KeyOptions) -> KeySettings:
    if options.slot is None:
        raise TinyHorsError("--timed needs --slot SECONDS.")
    settings = replace(
        settings,
        start=_given(options.start, int(time.time())),
        slot=options.slot,
        keys_per_slot=_given(options.keys_per_slot, 1),
        skew=_given(options.skew, DEFAULT_SKEW),
    )
    check_range("--start", settings.start, 0, LARGEST_32)
    check_range("--slot", settings.slot, 1, LARGEST_32)
    check_range("--keys-per-slot", settings.keys_per_slot, 1, LARGEST_32)
    check_range("--skew", settings.skew, 1, LARGEST_16)
    if settings.end > LARGEST_32:
        raise TinyHorsError("This key would end after 2106, which is as far as a device counts.")
    return settings


def summarise(settings: KeySettings, options: KeyOptions) -> tuple[list[str], list[str]]:
    """Sentences on the key's lifetime and cost, and warnings."""
    from tinyhors.params.quantities import format_duration
    from tinyhors.params.security import classical_bits, open_loop_strength_bits
    from tinyhors.params.timed import timed_key_warnings

    suite = settings.suite
    notes, warnings = [], []
    if settings.slot:
        notes.append(
            f"Lifetime: {format_duration(settings.end - settings.start)}, from "
            f"{format_time(settings.start)} until {format_time(settings.end)}, at "
            f"{counted(settings.keys_per_slot, 'signature')} in each slot of {settings.slot:,} s."
        )
        warnings += timed_key_warnings(suite.name, settings.slot, settings.skew)
        if settings.end <= time.time():
            warnings.append("This key's last slot is already over.")
    else:
        notes.append(
            f"Lifetime: {format_duration(options.signatures * 60)} at one signature a minute, "
            f"{format_duration(options.signatures)} at one a second."
        )
    if settings.has_runs:
        notes.append(
            f"A restart, such as a boot with no checkpoint(), costs 1 to {_ROWS_A_RESTART} rows "
            f"(up to {round(_ROWS_A_RESTART * suite.t / suite.k)} signatures). The key's "
            f"{counted(settings.limit, 'row')} allow for "
            f"{counted(_spare_restarts(options), 'restart')} (--spare-restarts)."
        )
    if settings.restart_every:
        bits = min(classical_bits(suite), open_loop_strength_bits(settings.restart_every))
        warnings.append(
            f"Open loop: against a forger who withholds a run of "
            f"{counted(settings.restart_every, 'frame')}, the strength that is left is about "
            f"{bits:.0f} bits."
        )
    if options.test_key:
        warnings.append("This is a test key: whoever knows its seed can sign with it.")
    return notes, warnings
