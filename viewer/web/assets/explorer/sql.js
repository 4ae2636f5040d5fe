// A box for a query, its rows, and the tables that there are to ask about.

const SQL_ROWS = 100;

/** @param {Visit} visit @param {Table} table @returns {GridOptions["views"]} */
function sqlCellViews(visit, table) {
    return Object.fromEntries(table.columns.map(({ name }) => [name, (/** @type {Row} */ row) => {
        const value = row[name];
        if (typeof value !== "string") return format("number", value);
        // A link leads into the snapshot that is shown, and a row may name another.
        const { sql_id: shown } = SNAPSHOTS[visit.snapshot];
        const isId = /^(0x[0-9a-f]+|@\d+)$/.test(value) &&
            (shown === null || (row.snapshot ?? shown) === shown);
        return isId ? idLink(visit, value) : el("span", "words", value);
    }]));
}

/** @param {Visit} visit @returns {Child[]} */
function sqlView(visit) {
    const { sql_id: id } = SNAPSHOTS[visit.snapshot];
    const box = el("textarea", { rows: 4, spellcheck: false, ariaLabel: "Query",
        value: visit.address.get("query") || "",
        placeholder: "SELECT type, count(*), sum(bytes) FROM objects " +
            `${id === null ? "" : `WHERE snapshot = ${id} `}GROUP BY 1 ORDER BY 3 DESC` });
    const asker = new Asker(visit), result = el("div", "result");

    /** @param {string} query @param {number} offset */
    function run(query, offset) {
        remember(visit, { query, offset });
        asker.ask("sql", { select: query, offset, limit: SQL_ROWS + 1 }, (page) => {
            const all = page.tables.rows, hasMore = Boolean(all) && all.cells.length > SQL_ROWS;
            const table = all && { ...all, cells: all.cells.slice(0, SQL_ROWS) };
            const focused = result.contains(document.activeElement) && document.activeElement;
            /** @param {string} name @param {boolean} isUseful @param {number} to */
            const button = (name, isUseful, to) => el("button", { name,
                ariaDisabled: String(!isUseful), onclick: () => isUseful && run(query, to) }, name);
            const buttons = [button("Previous", offset > 0, Math.max(offset - SQL_ROWS, 0)),
                button("Next", hasMore, offset + SQL_ROWS)];
            const last = offset + (table ? table.cells.length : 0);
            const range = `${format("count", offset + 1)} to ${format("count", last)}`;
            fill(result,
                table ? gridView(visit, table, { views: sqlCellViews(visit, table) })
                    : el("p", "notes", "No rows."),
                (offset > 0 || hasMore) &&
                    el("div", "pager", el("span", "range", range), ...buttons),
                remarksView(page));
            buttons.find(({ name }) => focused && focused.getAttribute("name") === name)?.focus();
        }, () => fill(result));
    }

    const start = () => run(box.value.trim() || (box.value = box.placeholder), 0);
    box.onkeydown = (event) => {
        if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) start();
    };
    if (box.value) run(box.value, Number(visit.address.get("offset")) || 0);
    return [
        el("section", "sql", box, el("div", "list-tools",
            el("button", { onclick: start }, "Run"),
            el("span", "notes", "Ctrl+Enter runs it too. field(id, 'name') reads a value.",
                id !== null && ` A query sees all the file's snapshots. This one's id is ${id}.`),
            asker.status), result),
        el("section", {}, el("details", {}, el("summary", {}, "Tables and their columns"),
            answerView(visit, "sql", {}, (page) => [gridView(visit, page.tables.rows, {})]))),
    ];
}
