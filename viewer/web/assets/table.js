// A table that sorts and filters.

const FIRST_ROWS = 10;

/** @param {any} a @param {any} b null sorts below everything */
function compareCells(a, b) {
    if (a === null || b === null) return Number(a !== null) - Number(b !== null);
    return Number(a > b) - Number(a < b);
}

/**
 * A link into the explorer, for a served page.
 * @param {string} id
 */
function objectLink(id) {
    return el("a", { className: "id", href: `./#${new URLSearchParams({ object: id })}` }, id);
}

/** @param {Column} column @param {any} value */
function cellView(column, value) {
    const text = format(column.kind, value);
    if (SERVED && column.kind === "id" && value !== null) return objectLink(value);
    if (column.kind !== "share" || value === null) return text;
    const bar = el("span", "meter", text);
    bar.style.backgroundSize = `${Math.min(value, 1) * 100}% 100%`;
    return bar;
}

/**
 * @param {Table} table
 * @param {object} [options]
 * @param {Record<string, (row: Row) => Child>} [options.views] of some columns' cells
 * @param {boolean} [options.filter] false for rows that something else filters
 */
function tableView(table, options = {}) {
    const { views = {}, filter = true } = options;
    const rows = rowsOf(table);
    const columns = table.columns.filter(
        (column) => !column.hidden && rows.some((row) => row[column.name] !== null));
    const body = el("tbody");
    const status = el("span");
    const more = el("button", {}, "Show more");
    const search = searchBox("Filter");
    let wanted = FIRST_ROWS;

    /** @param {Row} row */
    const rowView = (row) => el("tr", {}, ...columns.map((column) => el("td", column.kind,
        column.name in views ? views[column.name](row) : cellView(column, row[column.name]))));

    function draw() {
        const text = search.value.toLowerCase();
        const matching = rows.filter((row) => !text || columns.some(
            (column) => String(row[column.name] ?? "").toLowerCase().includes(text)));
        fill(body, ...matching.slice(0, wanted).map(rowView));
        more.hidden = matching.length <= wanted;
        const whole = table.total ? ` of ${format("count", table.total)}` : "";
        status.textContent = [
            more.hidden && !text ? "" : `${body.rows.length} of ${matching.length} rows.`,
            table.cut ? `Only the first ${format("count", rows.length)}${whole} are here.` : "",
        ].join(" ");
    }

    const headings = columns.map((column) => el("th", column.kind, el("button", {
        onclick(event) {
            const heading = /** @type {HTMLElement} */ (event.target).closest("th");
            const order = heading && heading.ariaSort;
            const down = order ? order === "ascending" : column.kind !== "text";
            rows.sort((a, b) => compareCells(a[column.name], b[column.name]) * (down ? -1 : 1));
            for (const other of headings) other.removeAttribute("aria-sort");
            if (heading) heading.setAttribute("aria-sort", down ? "descending" : "ascending");
            draw();
        },
    }, column.heading)));

    search.oninput = draw;
    more.onclick = () => {
        wanted *= 5;
        draw();
    };
    draw();
    return el("div", "table",
        filter && rows.length > FIRST_ROWS && search,
        el("div", "scroll", el("table", {}, el("thead", {}, el("tr", {}, ...headings)), body)),
        el("div", "foot", more, status),
        notesView(table.notes));
}
