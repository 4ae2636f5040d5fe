// The doctor's findings, and the lines that lead from one of them to an edit.

const LONGEST_UNBROKEN = 24;

/**
 * A name with a chance to break after each separator, and inside a very long word at its capitals.
 * @param {string} text
 * @returns {Child[]}
 */
function breakable(text) {
    const pieces = text.split(/(\s+)/).flatMap((word, i) => {
        if (i % 2 || word.length <= LONGEST_UNBROKEN) return [word];
        return word.replace(/(::|[./,<($+_])(?=[A-Za-z_$<])/g, "$1\0").split("\0")
            .map((part) => (part.length > LONGEST_UNBROKEN
                ? part.replace(/([a-z])(?=[A-Z])/g, "$1\0") : part)).join("\0");
    }).join("").split("\0");
    return pieces.flatMap((piece, i) => (i ? [el("wbr"), piece] : [piece]));
}

/**
 * A command or a piece of code. A short word of it, such as a flag, never breaks at its dashes.
 * @param {string} text
 */
function codeView(text) {
    return el("code", {}, ...text.split(/( )/).flatMap((word) => (
        word.length <= LONGEST_UNBROKEN && word.includes("-")
            ? [el("span", "unbroken", word)] : breakable(word))));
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

/**
 * A row that explains a problem. It may lack any of these.
 * @typedef {object} Explanation
 * @property {string | null} [evidence]
 * @property {string[][] | null} [held_by_steps]  each has the way there, the objects and a place
 * @property {string[][] | null} [weight_in_steps]
 * @property {string | null} [culprit]
 * @property {string | null} [allocated_at]
 * @property {string | null} [note]
 * @property {string | null} [cause]
 * @property {string | null} [fix]
 * @property {string | null} [see_more]  a command line
 */

/** @param {string[][]} steps */
function stepList(steps) {
    return el("ol", "steps", ...steps.map(([way = "", objects = "", place = ""]) => el("li", {},
        el("span", "way", ...breakable(way)), " ",
        el("span", "objects", ...breakable(objects),
            place && " ", place && el("span", "place", ...breakable(place))))));
}

/**
 * The same lines as `doctor` prints, each beside its heading.
 * @param {Explanation} row
 */
function explanationView(row) {
    /** @type {[string, Child[] | "" | null | undefined][]} */
    const lines = [
        ["Evidence", row.evidence && sentence(row.evidence)],
        ["Held by", row.held_by_steps && [stepList(row.held_by_steps)]],
        ["Weight in", row.weight_in_steps && [stepList(row.weight_in_steps)]],
        ["Blame", row.culprit && breakable(row.culprit)],
        ["Made at", row.allocated_at && breakable(row.allocated_at)],
        ["Note", row.note && sentence(row.note)],
        ["Cause", row.cause && sentence(row.cause)],
        ["Fix", row.fix && sentence(row.fix)],
        ["See more", row.see_more && [codeView(row.see_more)]],
    ];
    return el("dl", "explanation", ...lines.flatMap(([heading, content]) => (
        content ? [el("dt", {}, heading), el("dd", {}, ...content)] : [])));
}

/**
 * Only what holds a row's objects, and where their bytes are.
 * @param {Explanation} row
 */
function stepsView({ held_by_steps, weight_in_steps }) {
    return held_by_steps && explanationView({ held_by_steps, weight_in_steps });
}

/** @param {Row} row of the doctor's table */
function findingView(row) {
    return el("article", `finding ${row.verdict}`,
        el("h3", {}, ...sentence(row.headline || row.title)), explanationView(row));
}
