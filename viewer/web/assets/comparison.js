// A run or a dump beside its baseline.

const GREATEST_SHARED_RATIO = 5; // of two runs' lengths, beyond which each has its own time scale

/** @param {Page} page */
function problemsOf(page) {
    return rowsOf(page.tables.findings).filter((row) => row.verdict === "found");
}

/**
 * Which findings went, came or stayed. One counts as gone only if its rule is now clear, since the
 * later file may just lack the data.
 * @param {Page} before @param {Page} after
 */
function changedFindingsView(before, after) {
    const old = problemsOf(before), now = problemsOf(after);
    /** @param {Page} page @param {Row} finding */
    const verdictIn = (page, finding) => rowsOf(page.tables.rules)
        .find((row) => row.rule === finding.rule)?.verdict;
    /** @type {[string, Row[]][]} */
    const groups = [
        ["Gone", old.filter((row) => verdictIn(after, row) === "clear")],
        ["Now undecided", old.filter((row) => verdictIn(after, row) === "unknown")],
        ["Still there", now.filter((row) => verdictIn(before, row) === "found")],
        ["New", now.filter((row) => verdictIn(before, row) !== "found")],
    ];
    return old.length + now.length > 0 && el("div", {}, el("h3", {}, "Findings"),
        el("dl", "explanation", ...groups.flatMap(([heading, rows]) => (!rows.length ? [] : [
            el("dt", {}, heading),
            el("dd", {}, ...rows.map((row) => el("p", {}, ...sentence(row.headline))))]))));
}

/** @param {Table} table */
function figuresView(table) {
    const headings = ["figure", "before", "after", "change"];
    return el("div", {},
        el("div", "scroll", el("table", "compared",
            el("thead", {}, el("tr", {}, ...headings.map((h, i) => el("th", i ? "" : "text", h)))),
            el("tbody", {}, ...rowsOf(table).map((row) => el("tr", {},
                el("td", "text", row.figure), el("td", {}, row.before_text),
                el("td", {}, row.after_text),
                el("td", `change ${row.verdict || ""}`,
                    [row.change, row.verdict].filter(Boolean).join(" "))))))),
        notesView(table.notes));
}

/** @param {Page} before @param {Page} after @returns {Child[]} */
function comparisonView(before, after) {
    const { comparison, settings, growth } = after.tables;
    return [
        el("p", {}, "Before: ", el("b", {}, ...breakable(before.texts.title)),
            ". After: ", el("b", {}, ...breakable(after.texts.title)),
            ", which the rest of this page is about."),
        comparison && changedFindingsView(before, after),
        settings && el("div", {}, el("h3", {}, "Settings that differ"),
            el("dl", "summary settings", ...rowsOf(settings).flatMap((row) => [
                el("dt", {}, row.setting), el("dd", {}, `${row.before} → ${row.after}`)]))),
        comparison && figuresView(comparison),
        growth && el("div", {}, el("h3", {}, "What changed in the heap"), typesView(growth, after)),
    ];
}

/** @param {Run} before @param {Run} after @returns {Child[]} */
function pairedTimelines(before, after) {
    const lengths = [before, after].map(({ whole }) => whole.to - whole.from);
    const [one, other] = [before, after].map((run) => heightsOf(run, run.whole));
    const sharesTime = Math.max(...lengths) <= GREATEST_SHARED_RATIO * Math.min(...lengths);
    const scales = {
        length: sharesTime ? Math.max(...lengths) : 0,
        heights: { bytes: Math.max(one.bytes, other.bytes), ms: Math.max(one.ms, other.ms) },
    };
    return [
        notesView([sharesTime ? "Until you zoom, both runs are drawn to the same scales."
            : "Until you zoom, both runs have the same heights. Their scales of time differ."]),
        el("div", "whole", el("h3", {}, "Before"), new Timeline(before, scales).view()),
        el("div", "whole", el("h3", {}, "After"), new Timeline(after, scales).view()),
    ];
}
