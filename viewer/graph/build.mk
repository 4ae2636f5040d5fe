DEBIAN_BUILD += libgraphviz-dev
TOOL_MODULES += libgvc libcgraph
