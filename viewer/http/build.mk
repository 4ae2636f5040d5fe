DEBIAN_BUILD += libmicrohttpd-dev
TOOL_MODULES += libmicrohttpd
