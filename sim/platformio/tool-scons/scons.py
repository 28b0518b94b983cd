"""Stands in for PlatformIO's tool-scons package, with the SCons that pip installed."""

import SCons.Script

SCons.Script.main()
