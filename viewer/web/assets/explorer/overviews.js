// The views of a whole snapshot.

/** @param {Visit} visit @param {Row} row */
function findingLinks(visit, row) {
    const links = [
        row.route !== null && linkTo(visit, { route: row.route }, "List these objects"),
        row.example_id && linkTo(visit, { object: row.example_id }, "Inspect one"),
        row.rule === "wasted-space" && linkTo(visit, { view: "waste" }, "List the waste"),
    ].filter(Boolean);
    return el("p", "leads", ...links,
        !links.length && el("a", { href: "report" }, "See it in the report"));
}

/** @param {Visit} visit @returns {Child[]} */
function findingsView(visit) {
    const owners = el("div");
    return [el("section", {}, answerView(visit, "findings", {}, (page) => {
        const findings = rowsOf(page.tables.rows).map((row) => {
            const finding = findingView(row);
            finding.append(findingLinks(visit, row));
            return finding;
        });
        // With no finding to follow, this is where to start.
        if (!findings.length) fill(owners, panel("What owns the heap", dominatorTree(visit, {})));
        return [...findings, remarksView(page)];
    })), owners];
}

/** @param {Visit} visit @param {Terms} terms */
function typesView(visit, terms) {
    return listView(visit, "types", terms, {
        key: "types", sort: "-retained_bytes", rows: terms.select ? 10 : PAGE_ROWS,
        views: { name: (row) => linkTo(visit, { type: row.number }, ...breakable(row.name)) },
    });
}

/** @param {Visit} visit @returns {Child[]} */
function dominatorsView(visit) {
    const search = searchBox("Filter the top level"), place = el("div");
    const draw = () => fill(place, dominatorTree(visit, { filter: search.value.trim() }));
    search.value = visit.address.get("filter") || "";
    search.onchange = () => {
        remember(visit, { filter: search.value.trim() });
        draw();
    };
    draw();
    return [el("section", {}, el("div", "list-tools", search), place,
        notesView(["Each object is under the one without which it would be freed. " +
            "A linked list opens to its links, each with what it alone retains."]))];
}

/**
 * A list with its heading, which appear only if it has rows. Another list tells of a failure.
 * @param {Visit} visit @param {string} title @param {string} name
 * @param {ListOptions & GridOptions} options
 */
function optionalList(visit, title, name, options) {
    const place = el("div");
    ask(visit, name, { limit: 1 }).then((page) => page.tables.rows && fill(place,
        panel(title, listView(visit, name, {}, { key: name, ...options }))), () => null);
    return place;
}

/** @param {Visit} visit @returns {Child[]} */
function threadsView(visit) {
    const name = visit.address.get("thread");
    if (name) setTitle(visit, `Thread ${name}`);
    /** @param {Row} row */
    const nameView = (row) => (row.depth === 0 && row.thread && !name
        ? linkTo(visit, { view: "threads", thread: row.thread }, row.name)
        : el("span", {}, ...breakable(row.name)));
    return [el("section", {}, listView(visit, "threads", { select: name }, {
        key: "threads", rows: 200, views: { name: nameView }, sortsBy: () => null,
        rowClass: (row) => (row.depth === 0 ? "thread" : ""),
    })), !name && optionalList(visit, "Async methods that are waiting", "pending", {})];
}

/** @param {Visit} visit @returns {Child[]} */
function loadersView(visit) {
    /** @param {Row} row */
    const name = (row) => linkTo(visit, { select: row.name }, ...breakable(row.name));
    return [el("section", {}, listView(visit, "loaders", {}, { key: "loaders", rows: 25 })),
        optionalList(visit, "Classes that are loaded more than once", "duplicates",
            { rows: 25, views: { name } })];
}

/** @param {Visit} visit @param {Terms} terms */
function growthList(visit, terms) {
    const target = terms.by === "path" ? "route" : "type";
    /** @param {Row} row */
    const name = (row) => (row.number === null ? row.name
        : linkTo(visit, { [target]: row.number, since: terms.since }, ...breakable(row.name)));
    return listView(visit, "growth", terms, { key: `growth-${target}`, views: { name },
        rows: 10, none: "Nothing changed." });
}

/** @param {Visit} visit @returns {Child[]} */
function growthView(visit) {
    const since = visit.address.get("since");
    if (since === null) return [notesView(["This is the first snapshot. Pick a later one above."])];
    return [panel("By type", growthList(visit, { since })),
        panel("By path", growthList(visit, { since, by: "path" }))];
}
