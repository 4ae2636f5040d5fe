# shellcheck shell=bash
# shellcheck disable=SC2016,SC2034 # Markdown's backquotes; PAGES is for the suite
# Takes the manual apart.

PAGES=("$REPO"/{README.md,samples/README.md} "$REPO"/docs/*.md)

# blocks LANGUAGE PAGE: what its fenced blocks of that language hold.
blocks() {
    sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$2"
}

# script_of PAGE: its `sh` blocks and the commands of its `console` blocks, in their order.
script_of() {
    awk '/^```/ { language = substr($0, 4); next }
         language == "sh" { print }
         language == "console" && sub(/^\$ /, "")' "$1"
}

prose() {
    sed -s '/^```/,/^```/d' "$@"
}

# spans PAGE...: what stands in backquotes outside the blocks, each once.
spans() {
    prose "$@" | tr '\n' ' ' | grep -o '`[^`]*`' | tr -d '`' | tr -s ' ' | sort -u
}

# anchors PAGE: the fragments that lead to its headings.
anchors() {
    prose "$1" | sed -nE '/^#+ /{s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p}'
}
