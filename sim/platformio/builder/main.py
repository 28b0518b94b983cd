"""Runs the script beside this one that the board's `build.toolchain` names, or the host's."""

from SCons.Script import DefaultEnvironment  # type: ignore[import-untyped]

env = DefaultEnvironment()
toolchain = env.BoardConfig().get("build.toolchain") if "BOARD" in env else "host"
env.SConscript(f"{env.PioPlatform().get_dir()}/builder/{toolchain}.py")
