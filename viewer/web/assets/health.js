// The section of findings: the verdict on the whole, each finding, and the rules that had none.

/** What people most want to know. A verdict on the whole says so if one of these is open. */
const CHIEF_QUESTIONS = { "pause-share": "Whether it pauses too much", leak: "Whether it leaks" };

/**
 * What the page says first, unless a problem was found. A run is called healthy only if its pauses
 * could be judged.
 * @param {Page} page
 */
function healthView({ texts, tables }) {
    if (texts.health === "sick") return null;
    const isRun = Boolean(tables.generations);
    const open = Object.entries(CHIEF_QUESTIONS).flatMap(([rule, question]) => rowsOf(tables.rules)
        .filter((row) => row.rule === rule && row.verdict === "unknown")
        .filter(() => isRun || rule === "leak")
        .map((row) => ({ rule, text: `${question} is not decided. ${row.need || ""}` })));
    const isGood = texts.health === "good" && isRun && !open.some(({ rule }) => rule !== "leak");
    const heading = isGood ? "This run is healthy: no problem was found."
        : texts.health === "undecided" ? "No problem was proved, but there are signs of one."
            : texts.health === "unknown" ? "No problem was found, but this input can rule none out."
                : "No problem was found.";
    return el("div", `health ${isGood ? "good" : ""}`, el("h3", {}, heading),
        ...open.map(({ text }) => el("p", {}, ...sentence(text))));
}

/**
 * The rules that found nothing, in one line that opens to list them.
 * @param {Table} table
 */
function otherRulesView(table) {
    const rules = rowsOf(table).filter((row) => row.verdict !== "found");
    const clear = rules.filter((row) => row.verdict === "clear");
    const unknown = rules.filter((row) => row.verdict === "unknown");
    /** @param {string} title @param {Row[]} rows */
    const list = (title, rows) => rows.length > 0 && el("div", {}, el("h3", {}, title),
        el("dl", "summary", ...rows.flatMap((row) => [el("dt", {}, row.rule),
            el("dd", {}, ...sentence([row.evidence, row.need].filter(Boolean).join(" ")))])));
    return el("details", "rules",
        el("summary", {}, `Rules: ${clear.length} clear`,
            unknown.length > 0 && `, ${unknown.length} not decided by this input`),
        list("Clear", clear), list("Not decided", unknown));
}

/** @param {Row} row @param {Child[]} links to the parts of the page that tell more */
function linkedFindingView(row, links) {
    const finding = findingView(row);
    if (links.some(Boolean)) finding.append(el("p", "links", ...links));
    return finding;
}

/**
 * @param {Page} page
 * @param {(finding: Row) => Child[]} linksOf
 * @returns {Child[]}
 */
function findingsView(page, linksOf) {
    const { findings, rules } = page.tables;
    return !rules ? [] : [
        healthView(page),
        ...rowsOf(findings).map((row) => linkedFindingView(row, linksOf(row))),
        ...rules.notes.map((note) => el("p", "finding unknown", ...sentence(note))),
        otherRulesView(rules),
    ];
}
