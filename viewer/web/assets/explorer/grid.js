// Draws the rows of an answer. The whole table is one stop for Tab, and arrows move inside it.

/**
 * @typedef {object} GridOptions
 * @property {Record<string, (row: Row) => Child>} [views] of some columns' cells
 * @property {string[]} [order] the columns to show, if not all the visible ones in their own order
 * @property {string[]} [hide]
 * @property {(row: Row) => string} [rowClass]
 * @property {(row: Row) => (() => Node) | null} [inside] makes what a row opens to, if it does
 * @property {(column: Column, rows: Row[]) => string | null} [sortsBy] null if it does not sort
 */

/** @param {Visit} visit @param {Column} column @param {any} value @returns {Child} */
function gridCell(visit, column, value) {
    if (value === null) return "";
    if (column.kind === "id") return value === "0x0" ? "" : idLink(visit, value);
    if (column.kind === "text" || column.kind === "prose") {
        return el("span", {}, ...breakable(String(value)));
    }
    const sign = column.name.endsWith("_delta") && value > 0 ? "+" : "";
    return sign ? sign + format(column.kind, value) : cellView(column, value);
}

/** @param {Column} column */
function cellClass(column) {
    return `${column.kind} ${column.name.replace(/\W/g, "")}-cell`;
}

/** @param {Table} table @param {Row[]} rows @param {GridOptions} options */
function shownColumns(table, rows, { order, hide = [] }) {
    const columns = order
        ? order.flatMap((name) => table.columns.filter((column) => column.name === name))
        : table.columns.filter((column) => !column.hidden && !hide.includes(column.name));
    return columns.filter((column) => rows.some((row) => row[column.name] !== null));
}

/**
 * @param {HTMLTableSectionElement} body
 * @returns {HTMLTableRowElement[]} without what lies under each
 */
function ownLines(body) {
    return [...body.rows].filter((line) => !line.classList.contains("inner"));
}

/** @param {HTMLTableRowElement} line @param {() => Node} make */
function openerFor(line, make) {
    const button = el("button", { className: "opener", ariaLabel: "Open", ariaExpanded: "false" });
    /** @type {HTMLElement | null} */
    let inner = null;
    button.onclick = () => {
        const opens = button.ariaExpanded === "false";
        inner = inner || el("tr", "inner", el("td", { colSpan: line.cells.length }, make()));
        button.ariaExpanded = String(opens);
        if (opens) line.after(inner);
        else inner.remove();
    };
    return button;
}

/** @param {Element} line @returns {HTMLElement[]} */
function controlsOf(line) {
    return /** @type {HTMLElement[]} */ ([...line.querySelectorAll("a, button")]);
}

/** @param {HTMLTableSectionElement} body */
function addArrowKeys(body) {
    const lines = () => ownLines(body).filter((line) => controlsOf(line).length > 0);
    /** @param {Event} event */
    const lineOf = (event) => {
        const line = /** @type {Element} */ (event.target).closest("tr");
        return line && line.parentNode === body && !line.classList.contains("inner") ? line : null;
    };
    lines().flatMap(controlsOf).forEach((control, i) => (control.tabIndex = i ? -1 : 0));

    body.addEventListener("focusin", (event) => {
        if (!lineOf(event)) return;
        for (const control of lines().flatMap(controlsOf)) {
            control.tabIndex = control === event.target ? 0 : -1;
        }
    });
    body.addEventListener("keydown", (event) => {
        const line = lineOf(event);
        if (!line || event.altKey || event.ctrlKey || event.metaKey) return;
        const all = lines(), row = all.indexOf(line);
        const place = controlsOf(line).indexOf(/** @type {HTMLElement} */ (event.target));
        /** @type {Record<string, number[]>} */
        const moves = { ArrowDown: [row + 1, place], ArrowUp: [row - 1, place], Home: [0, place],
            End: [all.length - 1, place], ArrowRight: [row, place + 1],
            ArrowLeft: [row, Math.max(place - 1, 0)] };
        const [toRow, toPlace] = moves[event.key] || [];
        if (!all[toRow]) return;
        const controls = controlsOf(all[toRow]);
        controls[Math.min(toPlace, controls.length - 1)].focus();
        event.preventDefault();
    });
}

/**
 * @param {Visit} visit @param {Table} table @param {GridOptions} options
 * @param {(column: Column, rows: Row[]) => HTMLElement} [headingView]
 */
function gridView(visit, table, options, headingView) {
    const { views = {}, rowClass, inside } = options;
    const rows = rowsOf(table), shown = shownColumns(table, rows, options);
    // A path is too wide for a column, so it stands under its row.
    const path = shown.find(({ kind }) => kind === "steps");
    const columns = shown.filter((column) => column !== path);
    const body = el("tbody", {}, ...rows.flatMap((row) => {
        const line = el("tr", rowClass ? rowClass(row) : {}, ...columns.map((column) => el("td",
            cellClass(column), column.name in views
                ? views[column.name](row) : gridCell(visit, column, row[column.name]))));
        const make = inside && inside(row);
        if (inside) line.cells[0].prepend(make ? openerFor(line, make) : el("span", "opener"));
        if (row.depth && table.columns.some(({ name, hidden }) => name === "depth" && hidden)) {
            line.cells[0].style.paddingLeft = `${8 + 18 * row.depth}px`;
        }
        return !path || !row[path.name] ? [line] : [line, el("tr", "inner held",
            el("td", { colSpan: columns.length }, stepList(row[path.name])))];
    }));
    addArrowKeys(body);
    const headings = columns.map((column) => (
        headingView ? headingView(column, rows) : el("th", column.kind, column.heading)));
    return el("div", "scroll",
        el("table", "grid", el("thead", {}, el("tr", {}, ...headings)), body));
}
