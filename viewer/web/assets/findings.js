// The doctor's findings, for the report and the explorer alike.

/**
 * Sets the commands that a sentence quotes apart.
 * @param {string} text
 */
function sentence(text) {
    return text.split(/`(gcscope [^`]*)`/)
        .map((piece, i) => (i % 2 ? el("code", {}, piece) : piece));
}

/**
 * What holds a row's objects, and where their bytes are, with a line for each step.
 * @param {Row} row
 */
function stepsView(row) {
    /** @param {string} heading @param {string[][] | null} steps */
    const lines = (heading, steps) => (steps || []).map((parts, i) => el("div", {},
        el("b", {}, i ? "" : heading), ...parts.map((text) => el("span", {}, text))));
    return row.held_by_steps && el("div", "steps",
        ...lines("Held by", row.held_by_steps), ...lines("Weight in", row.weight_in_steps));
}

/** @param {Row} row */
function findingView(row) {
    const suspect = row.rule === "leak-suspect";
    return el("div", "finding",
        el("h3", {}, row.title, row.cost && el("span", {}, row.cost)),
        el("p", {}, ...sentence(row.evidence)),
        stepsView(row),
        row.culprit && el("p", {}, el("b", {}, "Blame: "),
            suspect ? el("a", { href: "#suspects" }, row.culprit) : row.culprit),
        el("p", "notes", ...sentence(row.advice || "")));
}
