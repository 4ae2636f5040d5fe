// The views of what a selector picks: one object, a class, a type, several types or a path.

const FIRST_STEPS = 30; // of all the paths together

/**
 * A label and a checkbox that the address remembers.
 * @param {Visit} visit @param {string} name @param {string} label @param {() => void} onChange
 */
function switchView(visit, name, label, onChange) {
    const box = el("input", { type: "checkbox", checked: visit.address.has(name) });
    box.onchange = () => {
        remember(visit, { [name]: box.checked ? 1 : null });
        onChange();
    };
    return el("label", "switch", box, label);
}

/**
 * An object's fields, elements or entries. Each that has members of its own opens in place.
 * @param {Visit} visit @param {Terms} terms @param {string} [key]
 * @returns {HTMLElement}
 */
function membersView(visit, terms, key) {
    /** @param {Row} row @returns {Terms} */
    const termsInside = (row) => (row.id ? { select: row.id, raw: terms.raw }
        : { ...terms, inside: [terms.inside, `${row.position}`].filter(Boolean).join("/") });
    return listView(visit, "members", terms, {
        key, rows: key ? PAGE_ROWS : 20, sort: "position", filterBy: "Filter by name, key or value",
        order: ["name", "via", "value", "type", "retained_bytes", "key_retained_bytes", "id"],
        views: {
            name: (row) => el("span", {}, row.static && el("span", "faint", "static "), row.key_id
                ? linkTo(visit, { object: row.key_id }, ...breakable(String(row.name)))
                : el("span", {}, ...breakable(String(row.name ?? "")))),
        },
        sortsBy: (column, [row]) => (
            column.name === "name" && row.member === "element" ? "position" : column.name),
        inside: (row) => (row.opens ? () => membersView(visit, termsInside(row)) : null),
    });
}

/** @param {Visit} visit @param {Terms} terms */
function inspectorPanel(visit, terms) {
    const place = el("div");
    const draw = () => fill(place,
        membersView(visit, { ...terms, raw: visit.address.get("raw") }, "members"));
    const raw = switchView(visit, "raw", "Show a collection's own fields", () => {
        remember(visit, { "members.offset": null, "members.sort": null, "members.filter": null });
        draw();
    });
    draw();
    return panel("Inside", raw, place);
}

/** @param {Visit} visit @param {Row} step */
function stepView(visit, step) {
    return el("li", {},
        el("span", "way", step.root && el("span", "faint", `${step.root} `),
            ...breakable(step.way || (step.root ? "" : "a field"))),
        el("span", {}, linkTo(visit, { object: step.id }, ...breakable(step.type)),
            step.count > 1 && ` ×${format("count", step.count)}`,
            step.source && el("span", "faint", ` ${step.source}`),
            step.note && el("p", "notes", step.note),
            step.allocated_at && el("p", "notes", `Made at ${step.allocated_at}`)),
        el("span", "size", step.retained_bytes > 0 && format("bytes", step.retained_bytes)));
}

/**
 * The paths as text, each with every step, however long it is.
 * @param {Visit} visit @param {Terms} terms
 */
function pathsText(visit, terms) {
    const asker = new Asker(visit), content = el("div");
    /** @param {number} limit */
    const load = (limit) => asker.ask("why", { ...terms, limit }, (page) => {
        const steps = rowsOf(page.tables.rows);
        const paths = [...new Set(steps.map((step) => step.path))].map((number) => {
            const own = steps.filter((step) => step.path === number);
            const { share } = own[own.length - 1];
            return el("div", "path",
                el("h3", {}, `Path ${number}`,
                    share !== null && el("span", "faint", ` holds ${format("share", share)}`)),
                el("ol", {}, ...own.map((step) => stepView(visit, step))));
        });
        const rest = textsOf(page.tables.notes).find((note) => note.includes("--limit"));
        const onclick = () => load(Math.min(4 * Math.max(limit, steps.length), MOST_ROWS));
        const others = [...paths.slice(1), rest && el("div", "pager",
            limit < MOST_ROWS && el("button", { onclick }, "More paths"),
            el("span", "range", `${rest.split(";")[0]}.`))].filter(Boolean);
        // One object's other paths mostly repeat its first, and would push the rest out of sight.
        const folds = others.length > 0 && steps.every((step) => step.share === null);
        fill(content, paths[0] || el("p", "notes", "No path leads there from a root."),
            ...folds ? [el("details", { open: limit > FIRST_STEPS },
                el("summary", {}, "Other paths"), ...others)] : others,
            remarksView(page));
    });
    load(FIRST_STEPS);
    return el("div", "why", asker.status, content);
}

/** @param {Visit} visit @param {Terms} terms */
function pathsPicture(visit, terms) {
    return answerView(visit, "picture", terms, (page) => {
        const picture = pictureView(page.pictures.paths);
        // The text form has the same links, so the keyboard passes over these.
        for (const link of picture ? picture.querySelectorAll("a") : []) {
            const [, id] = (link.getAttribute("xlink:href") || "").split("#object=");
            if (id) link.setAttribute("href", addressOf(visit, { object: id }));
            link.setAttribute("tabindex", "-1");
        }
        return [picture];
    });
}

/** @param {Visit} visit @param {Terms} terms */
function pathsPanel(visit, terms) {
    const place = el("div");
    const draw = () => fill(place, (visit.address.has("picture") ? pathsPicture : pathsText)(
        visit, { ...terms, raw: visit.address.get("unfolded") }));
    draw();
    return panel("Why it is alive", el("div", "switches",
        switchView(visit, "unfolded", "Every step", draw),
        switchView(visit, "picture", "As a picture", draw)), place);
}

/** @param {Table} object */
function factsOf({ columns, cells: [cells] }) {
    return columns.flatMap(({ name, heading, kind, hidden }, i) => (
        hidden || kind === "id" || name === "type" || cells[i] === null
            ? [] : [`${heading}: ${format(kind, cells[i])}`])).join(" · ");
}

/** @param {Visit} visit @param {Page} page @returns {Child[]} */
function objectPanels(visit, { texts, tables }) {
    const terms = { select: texts.id }, [{ dominator }] = rowsOf(tables.rows);
    const order = ["via", "type", "retained_bytes", "held_only_by", "defined_at", "id"];
    /** @type {GridOptions["views"]} */
    const views = { via: (row) => (row.kind === "field" || row.kind === "element" ? row.via
        : [row.kind, row.via].filter(Boolean).join(" ")) };
    setTitle(visit, `${shortName(texts.name)} ${texts.id}`,
        linkTo(visit, { type: texts.type }, ...breakable(texts.name)), ` ${texts.id}`);
    return [
        el("p", "notes", factsOf(tables.rows), dominator && " · owned by ",
            dominator && idLink(visit, dominator)),
        texts.value && el("p", "value", texts.value),
        inspectorPanel(visit, terms),
        el("div", "halves",
            el("div", {}, pathsPanel(visit, terms), panel("Owns", dominatorTree(visit, terms))),
            el("div", {},
                panel("Referred to by",
                    listView(visit, "incoming", terms, { key: "in", rows: 20, order, views })),
                panel("Refers to",
                    listView(visit, "outgoing", terms, { key: "out", rows: 20, order, views })))),
    ];
}

/** @param {Visit} visit @param {Terms} terms @param {boolean} isOneType */
function instancesView(visit, terms, isOneType) {
    return listView(visit, "objects", terms, {
        key: "objects", sort: "-retained_bytes", rows: 25, filterBy: "Filter by value, type or id",
        order: ["id", ...isOneType ? [] : ["type"], "value", "bytes", "retained_bytes",
            "references_in", "references_out", "generation", "pinned", "held_only_by",
            "defined_at"],
        inside: (row) => () => membersView(visit, { select: row.id }),
    });
}

/** @param {Visit} visit @param {Page} page @returns {Child[]} */
function typePanels(visit, { texts, tables }) {
    const terms = subjectTerms(visit), since = visit.address.get("since");
    const isPath = texts.kind === "path", isOneType = texts.kind !== "types";
    setTitle(visit, shortName(texts.name) + (isPath ? " on one path" : ""),
        ...breakable(texts.name), isPath && " on one path");
    const { held_by_steps: steps } = rowsOf(tables.rows)[0] || {};
    return [
        el("p", "notes", texts.facts, isPath && ". ",
            isPath && linkTo(visit, { type: texts.type, since }, "All objects of this type")),
        steps && panel("Held by", stepList(steps)),
        !isOneType && panel("Types", typesView(visit, terms)),
        since && !isPath && panel("Paths that changed", growthList(visit, { ...terms, since,
            by: "path" })),
        !since && !isPath && pathsPanel(visit, terms),
        panel(since && SNAPSHOTS[visit.snapshot].keeps_ids ? "New objects" : "Objects",
            instancesView(visit, { ...terms, since }, isOneType)),
    ];
}

/** @param {Visit} visit @returns {Child[]} */
function subjectView(visit) {
    const terms = subjectTerms(visit);
    setTitle(visit, String(terms.select || "Objects"));
    return [answerView(visit, "subject", terms, (page) => {
        if (page.texts.kind === "object") return objectPanels(visit, page);
        if (page.texts.kind === "class") return [inspectorPanel(visit, terms)];
        return typePanels(visit, page);
    })];
}
