// Lays the report out. A section without data is left out.

/**
 * @param {Table | undefined} table
 * @param {(table: Table) => Child} view
 * @param {string} [title]
 */
function part(table, view, title) {
    return table && el("div", {}, title && el("h3", {}, title), view(table));
}

/** @param {Table} table */
function summaryView(table) {
    return el("dl", "summary", ...rowsOf(table).flatMap((row) => [
        el("dt", {}, row.subject), el("dd", {}, ...breakable(row.sentence))]));
}

/** @param {Page} page @param {Page | undefined} baseline @returns {Child[]} */
function timelines(page, baseline) {
    const run = runOf(page), earlier = baseline && runOf(baseline);
    if (!run) return [];
    return earlier ? pairedTimelines(earlier, run) : [new Timeline(run).view()];
}

/** @param {Row} suspect */
function suspectSentence(suspect) {
    const items = suspect.item_count > 1 && suspect.item_type
        ? `, in ${format("count", suspect.item_count)} × ${suspect.item_type}` : "";
    return `${suspect.holder} holds ${format("bytes", suspect.retained_bytes)}${items}: ` +
        `${format("share", suspect.share)} of the heap`;
}

/** @param {Page} page @returns {Child[]} */
function suspects({ tables, pictures }) {
    return !tables.suspects ? [] : [
        ...rowsOf(tables.suspects).map((row, i) => el("details",
            { className: "suspect", open: i === 0 },
            el("summary", {}, ...breakable(suspectSentence(row)), " ",
                SERVED && row.id && objectLink(row.id)),
            explanationView(row),
            pictureView(pictures[`suspect${i}`]))),
        notesView(tables.suspects.notes)];
}

/** @param {Table} table with a row for each pile of samples */
function oldSamplesView(table) {
    return el("div", {}, ...rowsOf(table).map((row, i) => el("details",
        { className: "pile", open: i === 0 },
        el("summary", {}, ...breakable(`${row.holder ? `${row.holder} holds ` : ""}` +
            `${format("count", row.samples)} (${format("share", row.share)}), chiefly ` +
            `${row.item_type}, made from ${format("time", row.first_born_ms)} to ` +
            `${format("time", row.last_born_ms)}`)),
        explanationView(row))), notesView(table.notes));
}

/**
 * Links from a finding to the parts of the page that have more about it.
 * @param {Row} finding @param {Page} page @param {Icicle | undefined} flame
 * @returns {Child[]}
 */
function linksOfFinding(finding, { tables }, flame) {
    const site = finding.allocated_at || finding.culprit || "";
    const frame = flame && flame.parts.map(({ row }) => row.name)
        .find((name) => site === name || site.startsWith(`${name} (`));
    return [
        finding.held_by_steps && tables.suspects && el("a", { href: "#suspects" }, "Leak suspects"),
        flame && frame && el("a", { href: "#allocations", onclick: () => flame.find(frame) },
            "Its site in the flame graph"),
        tables.pauses && el("a", { href: "#timeline" }, "Timeline"),
    ];
}

/** @param {Page} page @returns {[string, string, Child[]][]} each with its id and its title */
function sectionsOf(page) {
    const { tables, texts } = page, baseline = page.pages?.baseline;
    const flame = tables.flame && new Icicle(tables.flame, texts.flame_qualifier);
    return [
        ["findings", "Findings", findingsView(page, (row) => linksOfFinding(row, page, flame))],
        ["comparison", "Comparison", baseline ? comparisonView(baseline, page) : []],
        ["summary", "Summary", [part(tables.summary, summaryView)]],
        ["timeline", "Timeline", timelines(page, baseline)],
        ["pauses", "Pauses", [
            part(tables.distribution, histogramView),
            part(tables.generations, reportTableView, "By generation"),
            part(tables.longest, reportTableView, "The longest pauses"),
            part(tables.reasons, reportTableView, "Why collections started"),
            part(tables.phases, reportTableView, "Where the time went"),
            part(tables.fields, reportTableView, "Old fields that pointed to young objects"),
            part(tables.pins, reportTableView, "Pins, at their worst"),
            part(tables.callers, reportTableView, "Induced collections"),
            part(tables.spans, reportTableView, "Pauses inside the program's spans"),
            part(tables.safepoints, reportTableView, "Safepoints, for collections and all else"),
            part(tables.stalls, reportTableView, "Threads that waited for the collector"),
            part(tables.finalizers, reportTableView, "Finalizers"),
        ]],
        ["allocations", "Allocations", [
            flame && flame.view(),
            part(tables.sites, reportTableView, "By site"),
            part(tables.old_objects, oldSamplesView, "Samples that stayed alive"),
        ]],
        ["segments", "Segments", [part(tables.segments, segmentMapView)]],
        ["dominators", "Dominators",
            [tables.owners && new Icicle(tables.owners, texts.owners_qualifier).view()]],
        ["suspects", "Leak suspects", suspects(page)],
        ["types", "Types", [tables.types && typesView(tables.types, page)]],
    ];
}

/** Paper cannot be clicked, so what is folded away opens for as long as the page is printed. */
function unfoldForPrinting() {
    addEventListener("beforeprint", () => {
        const folded = [...document.querySelectorAll("details:not([open], .rules)")];
        /** @param {boolean} isOpen */
        const toggle = (isOpen) => folded.forEach((one) => one.toggleAttribute("open", isOpen));
        toggle(true);
        addEventListener("afterprint", () => toggle(false), { once: true });
    });
}

/**
 * The header's height changes with the window's width, and a heading must stop below it.
 * @param {HTMLElement} header
 */
function keepHeadingsBelow(header) {
    new ResizeObserver(() => document.documentElement.style.setProperty(
        "--header", `${header.offsetHeight}px`)).observe(header);
}

/** @param {Page} page */
function showReport(page) {
    const sections = sectionsOf(page).filter(([, , parts]) => parts.some(Boolean));
    const explorable = SERVED && "types" in page.tables;
    const report = el("main", { id: "report" },
        page.texts.covers && el("p", "warning", page.texts.covers),
        ...page.warnings.map((warning) => el("p", "warning", ...sentence(warning))),
        ...sections.map(([id, title, parts]) => Object.assign(panel(title, ...parts), { id })));
    const links = sections.map(([id, title]) => el("a", { href: `#${id}` }, title));
    if (explorable) links.push(el("a", { href: "./#explore", className: "explore" }, "Explore"));

    document.title = `${page.texts.title} – gcscope`;
    const header = el("header", {},
        el("h1", {}, ...breakable(page.texts.title)), el("nav", {}, ...links), themeButton());
    document.body.append(header, report);
    keepHeadingsBelow(header);
    unfoldForPrinting();
}

showReport(embeddedPage());
