DEBIAN_BUILD += libjson-c-dev libxxhash-dev
TOOL_MODULES += json-c libxxhash
