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

/** @param {Page} page */
function showReport(page) {
    const sections = sectionsOf(page).filter(([, , parts]) => parts.some(Boolean));
    const explorable = SERVED && "types" in page.tables;
    const report = el("main", { id: "report" },
        page.texts.covers && el("p", "warning", page.texts.covers),
        ...page.warnings.map((warning) => el("p", "warning", warning)),
        ...sections.map(([id, title, parts]) => Object.assign(panel(title, ...parts), { id })));
    const links = sections.map(([id, title]) => el("a", { href: `#${id}` }, title));
    if (explorable) links.push(el("a", { href: "./#explore", className: "explore" }, "Explore"));

    document.title = `${page.texts.title} – gcscope`;
    document.body.append(
        el("header", {}, el("h1", {}, page.texts.title), el("nav", {}, ...links), themeButton()),
        report);
}

showReport(embeddedPage());
