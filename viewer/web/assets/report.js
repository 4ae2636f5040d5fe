// Lays the report out. A section without data is left out.

/**
 * @param {Table | undefined} table
 * @param {(table: Table) => Child} view
 * @param {string} [title]
 */
function part(table, view, title) {
    return table && el("div", {}, title && el("h3", {}, title), view(table));
}

/** @param {Row} suspect */
function suspectSentence(suspect) {
    const items = suspect.item_count > 1 && suspect.item_type
        ? `, in ${format("count", suspect.item_count)} × ${suspect.item_type}` : "";
    return `${suspect.holder} holds ${format("bytes", suspect.retained_bytes)}${items}: ` +
        `${format("share", suspect.share)} of the heap`;
}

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

/** @param {Table} table */
function summaryView(table) {
    return el("dl", "summary", ...rowsOf(table).flatMap((row) => [
        el("dt", {}, row.subject), el("dd", {}, row.sentence)]));
}

/** @param {Page} page @returns {Child[]} */
function timeline(page) {
    const { pauses, sizes, memory, markers } = page.tables;
    const notes = [pauses, sizes, memory, markers].flatMap((table) => (table ? table.notes : []));
    return pauses || sizes || memory ? [new Timeline(page).view(), notesView(notes)] : [];
}

/** @param {Page} page @returns {Child[]} */
function suspects({ tables, pictures }) {
    return rowsOf(tables.suspects).map((row, i) => el("details",
        { className: "suspect", open: i === 0 },
        el("summary", {}, suspectSentence(row), " ", SERVED && row.id && objectLink(row.id)),
        stepsView(row),
        notesView([row.note].filter(Boolean)),
        pictureView(pictures[`suspect${i}`])));
}

/** @param {Page} page @returns {[string, string, Child[]][]} each with its id and its title */
function sectionsOf(page) {
    const { tables } = page;
    return [
        ["findings", "Findings", rowsOf(tables.findings).map(findingView)],
        ["summary", "Summary", [part(tables.summary, summaryView)]],
        ["timeline", "Timeline", timeline(page)],
        ["pauses", "Pauses", [
            part(tables.distribution, histogramView),
            part(tables.generations, tableView, "By generation"),
            part(tables.longest, tableView, "The longest pauses"),
            part(tables.reasons, tableView, "Why collections started"),
            part(tables.phases, tableView, "Where the time went"),
            part(tables.fields, tableView, "Old fields that pointed to young objects"),
            part(tables.pins, tableView, "Pins, at their worst"),
            part(tables.callers, tableView, "Induced collections"),
            part(tables.spans, tableView, "Pauses inside the program's spans"),
            part(tables.safepoints, tableView, "Safepoints, for collections and all else"),
            part(tables.stalls, tableView, "Threads that waited for the collector"),
            part(tables.finalizers, tableView, "Finalizers"),
        ]],
        ["allocations", "Allocations", [
            part(tables.flame, icicleView),
            part(tables.sites, tableView, "By site"),
        ]],
        ["segments", "Segments", [part(tables.segments, segmentMapView)]],
        ["dominators", "Dominators", [part(tables.owners, icicleView)]],
        ["suspects", "Leak suspects", suspects(page)],
        ["types", "Types", [part(tables.types, tableView)]],
    ];
}

function themeButton() {
    const button = el("button", { id: "theme" });
    /** @param {boolean} dark */
    function choose(dark) {
        document.documentElement.classList.toggle("dark", dark);
        button.textContent = dark ? "Light" : "Dark";
        button.onclick = () => choose(!dark);
        dispatchEvent(new Event("themechange"));
    }
    const preference = matchMedia("(prefers-color-scheme: dark)");
    preference.onchange = () => choose(preference.matches);
    choose(preference.matches);
    return button;
}

/** @param {Page} page */
function showReport(page) {
    const sections = sectionsOf(page).filter(([, , parts]) => parts.some(Boolean));
    const explorable = SERVED && "types" in page.tables;
    const report = el("main", { id: "report" },
        page.texts.covers && el("p", "warning", page.texts.covers),
        ...page.warnings.map((warning) => el("p", "warning", warning)),
        ...sections.map(([id, title, parts]) => Object.assign(panel(title, ...parts), { id })));
    const links = sections.map(([id, title]) => el("a", { href: `#${id}` }, title));
    if (explorable) links.push(el("a", { href: "#explore", className: "explore" }, "Explore"));

    document.title = `${page.texts.title} – gcscope`;
    document.body.append(
        el("header", {}, el("h1", {}, page.texts.title), el("nav", {}, ...links), themeButton()),
        report);
    if (explorable) document.body.append(explorerView(report));
}

const data = /** @type {HTMLScriptElement} */ (document.getElementById("data"));
showReport(JSON.parse(data.text));
