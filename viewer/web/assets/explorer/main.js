// Drill-down over the whole heap, on a served page. The address's fragment says what is open, so
// that links and the back button work.

const MOST_FETCHED = 50000; // the server's limit

/** @param {string} name @param {Record<string, string>} parameters @returns {Promise<Page>} */
async function ask(name, parameters) {
    const response = await fetch(`${name}?${new URLSearchParams(parameters)}`);
    if (!response.ok) throw new Error(await response.text());
    return response.json();
}

/**
 * Shows an answer in a place, unless a later question for that place has overtaken it.
 * @param {HTMLElement} place
 * @param {Promise<Page>} answer
 * @param {(page: Page) => Child[]} view
 */
async function show(place, answer, view) {
    const turn = (place.dataset.turn = String(Number(place.dataset.turn || 0) + 1));
    const children = await answer.then(view, (/** @type {Error} */ error) => [el("p", "warning",
        error instanceof TypeError ? "gcscope view is no longer running." : error.message)]);
    if (place.dataset.turn === turn) fill(place, ...children);
}

/**
 * A type goes by its number, since its name may have been shortened.
 * @param {Row} row
 */
function typeLink(row) {
    return el("a", { href: `#type=${row.number}` }, row.name);
}

/**
 * A list that fetches more of itself on request.
 * @param {string} name of the question, and of the table that answers it
 * @param {Record<string, string>} parameters
 * @param {(table: Table) => Child} view
 */
function growingList(name, parameters, view) {
    const place = el("div", name);
    /** @param {Record<string, string>} limit */
    function load(limit) {
        show(place, ask(name, { ...parameters, ...limit }), (page) => {
            const table = page.tables[name];
            if (!table) return [el("p", "notes", "None.")];
            const onclick = () => load({ limit: String(table.cells.length * 10) });
            const more = el("button", { className: "fetch", onclick },
                table.total ? `Fetch more of the ${format("count", table.total)}` : "Fetch more");
            return [view(table), table.cut && table.cells.length < MOST_FETCHED && more];
        });
    }
    load({});
    return place;
}

/**
 * What an object owns, or the roots for "", as a tree that opens.
 * @param {string} id
 */
function dominatorTree(id) {
    return growingList("dominated", { id }, (table) => el("div", {}, ...rowsOf(table).map((row) => {
        const line = [el("span", "size", format("bytes", row.retained_bytes)),
            cellView({ name: "", heading: "", kind: "share", hidden: false }, row.share),
            el("span", "name", row.type, row.defined_at && ` at ${row.defined_at}`),
            objectLink(row.id)];
        if (!row.owns) return el("div", "leaf", ...line);
        const branch = el("details", {}, el("summary", {}, ...line));
        const open = () => branch.append(dominatorTree(row.id));
        branch.addEventListener("toggle", open, { once: true });
        return branch;
    })));
}

/** @param {Record<string, string>} selector */
function pathsPanel(selector) {
    const place = el("div");
    show(place, ask("paths", selector), (page) => [pictureView(page.pictures.paths)]);
    return panel("Why it is alive", place);
}

/** @param {string} type @returns {(page: Page) => Child[]} */
function typePanels(type) {
    return (page) => [
        el("h2", "subject", page.texts.name),
        el("p", "notes", page.texts.facts),
        el("div", "halves", panel("Instances", growingList("objects", { type }, tableView)),
            pathsPanel({ type })),
    ];
}

/** @param {Table} object */
function factsOf({ columns, cells: [cells] }) {
    return columns.flatMap(({ name, heading, kind }, i) => (
        kind === "id" || name === "type" || cells[i] === null
            ? [] : [`${heading}: ${format(kind, cells[i])}`])).join(" · ");
}

/** @param {string} id @returns {(page: Page) => Child[]} */
function objectPanels(id) {
    return (page) => [
        el("h2", "subject", typeLink({ number: page.texts.type, name: page.texts.name }), ` ${id}`),
        el("p", "notes", factsOf(page.tables.object)),
        el("div", "halves",
            el("div", {},
                panel("Refers to", growingList("outgoing", { id }, tableView)),
                panel("Referred to by", growingList("incoming", { id }, tableView)),
                panel("Owns", dominatorTree(id))),
            pathsPanel({ id })),
    ];
}

function startPanels() {
    const types = el("div", "types");
    const search = searchBox("Search types");
    const query = () => ({ text: search.value, limit: "500" });
    search.oninput = () => show(types, ask("types", query()), ({ tables }) => [
        tables.types ? tableView(tables.types, { views: { name: typeLink }, filter: false })
            : el("p", "notes", "No type has that in its name."),
    ]);
    search.dispatchEvent(new Event("input"));
    const lookUp = searchBox("Go to an object's id");
    lookUp.onchange = () => (location.hash = objectLink(lookUp.value.trim()).hash);
    return el("div", "halves", panel("Types", el("div", "tools", search, lookUp), types),
        panel("Dominators", dominatorTree("")));
}

/**
 * Shows the explorer in place of the report while the fragment asks for it.
 * @param {HTMLElement} report
 */
function explorerView(report) {
    const start = el("div"), subject = el("div");
    const explorer = el("main", { id: "explorer" }, start, subject);
    function route() {
        const fragment = new URLSearchParams(location.hash.slice(1));
        const id = fragment.get("object"), type = fragment.get("type");
        start.hidden = !fragment.has("explore");
        subject.hidden = !id && !type;
        explorer.hidden = start.hidden && subject.hidden;
        report.hidden = !explorer.hidden;

        if (!start.hidden && !start.firstChild) fill(start, startPanels());
        if (id) show(subject, ask("object", { id }), objectPanels(id));
        else if (type) show(subject, ask("type", { type }), typePanels(type));
        const section = document.getElementById(location.hash.slice(1));
        if (section) section.scrollIntoView();
        else scrollTo(0, 0);
    }
    addEventListener("hashchange", route);
    route();
    return explorer;
}

const servedReport = document.getElementById("report");
if (servedReport && "types" in embeddedPage().tables) {
    document.body.append(explorerView(servedReport));
}
