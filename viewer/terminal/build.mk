DEBIAN_BUILD += libncurses-dev
DEBIAN_TEST += tmux
TOOL_MODULES += ncursesw
