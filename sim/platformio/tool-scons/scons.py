"""Stands in for PlatformIO's tool-scons package, with the SCons that pip installed."""

import SCons.Script  # type: ignore[import-untyped]

SCons.Script.main()
