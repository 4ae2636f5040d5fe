# The tracer's C files are part of the gcscope program; see analyzer/build.mk.

DEBIAN_BUILD += libdw-dev
TOOL_MODULES += libdw
