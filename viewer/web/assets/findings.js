// The doctor's findings, and the lines that lead from one of them to an edit.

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
        ["Held by", row.held_by_steps && [stepList(row.held_by_steps)]],
        ["Weight in", row.weight_in_steps && [stepList(row.weight_in_steps)]],
        ["Evidence", row.evidence && sentence(row.evidence)],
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

/** @param {Row} row of the doctor's table */
function findingView(row) {
    return el("article", `finding ${row.verdict}`,
        el("h3", {}, ...sentence(row.headline || row.title)), explanationView(row));
}
