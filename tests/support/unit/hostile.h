/* Names that mean something to a terminal, a spreadsheet, a browser or Graphviz, and how each
 * should read. */
#pragma once

static const struct {
    const char *given, *shown;
} hostile_names[] = {
    { "List<Dictionary<K,V>>", "List<Dictionary<K,V>>" },
    { "</script><img onerror=alert(1)>", "</script><img onerror=alert(1)>" },
    { "<!--<script>", "<!--<script>" },
    { "\\N \\G \\l \\n \\\\ \\", "\\N \\G \\l \\n \\\\ \\" },
    { "&lt; &bogus; &#0; &", "&lt; &bogus; &#0; &" },
    { "\"a\" 'b' {c|d} ]]>", "\"a\" 'b' {c|d} ]]>" },
    { "]]", "]]" },
    { "=1+1", "=1+1" },
    { "\033[2J\a\r\n", "\\x1b[2J\\x07\\x0d\\x0a" },
    { "\xc2\x9b\xe2\x80\x8f\xef\xbf\xbf", "\\u009b\\u200f\\uffff" },
    { "\xff\xed\xa0\x80\xc0\x80\xe2\x82", "\\xff\\xed\\xa0\\x80\\xc0\\x80\\xe2\\x82" },
    { "Größe 型", "Größe 型" },
};
