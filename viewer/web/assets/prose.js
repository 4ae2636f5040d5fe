// Sentences and names as pages show them: what a sentence quotes is set as code, and a long name
// breaks only between its words.

const WIDEST_WORD = 36; // letters, which still fit on a line of a phone

/**
 * A long word may break after its separators. Only a part that is too wide for any line may also
 * break at its capitals. A flag stays with its dashes.
 * @param {string} word
 * @returns {Child[]}
 */
function breakableWord(word) {
    if (/^--?\w/.test(word) && word.length <= WIDEST_WORD) return [el("span", "unbroken", word)];
    return word.split(/(?<=::|[./,<($+_-])(?=[A-Za-z_$<])/)
        .flatMap((part) => (part.length > WIDEST_WORD ? part.split(/(?<=[a-z])(?=[A-Z])/) : [part]))
        .flatMap((part, i) => (i ? [el("wbr"), part] : [part]));
}

/**
 * A text whose flags, and whose words of 25 letters or more, break only where they should.
 * @param {string} text
 * @returns {Child[]}
 */
function breakable(text) {
    return text.split(/(\S{25,}|(?<!\S)-\S+)/)
        .flatMap((piece, i) => (i % 2 ? breakableWord(piece) : [piece]));
}

/** @param {string} text a command, or a piece of code */
function codeView(text) {
    return el("code", {}, ...breakable(text));
}

/**
 * Sets what a sentence has between backticks as code. The backtick in the name of a generic type,
 * as in List`1, quotes nothing.
 * @param {string} text
 * @returns {Child[]}
 */
function sentence(text) {
    return text.split(/(?<![\w`])`((?:[^`]|\b`(?=\d))+)`(?!\w)/)
        .flatMap((piece, i) => (i % 2 ? [codeView(piece)] : breakable(piece)));
}
