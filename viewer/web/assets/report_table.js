// The report's tables: their filters match what is displayed, their names break only between
// words, and the Tab key crosses each in one step.

/** @param {Column} column @param {any} value */
function displayedText({ name, kind }, value) {
    return `${name.endsWith("_delta") && value > 0 ? "+" : ""}${format(kind, value)}`;
}

/** @param {Column} column @param {any} value @returns {Child} */
function displayedView(column, value) {
    const text = displayedText(column, value);
    if (column.kind === "prose") return el("span", {}, ...sentence(text));
    if (column.kind === "text") return el("span", {}, ...breakable(text));
    return column.kind === "share" || column.kind === "id" ? cellView(column, value) : text;
}

/**
 * @param {Table} table
 * @param {Record<string, (value: any) => Child>} [own] views of some columns' values
 */
function reportTableView(table, own = {}) {
    // A table sorts its cells as values, and filters them as strings.
    const cells = table.cells.map((row) => row.map((value, i) => (value === null ? null
        : { valueOf: () => value, toString: () => displayedText(table.columns[i], value) })));
    const views = Object.fromEntries(table.columns.map((column) => {
        const view = own[column.name] || ((value) => displayedView(column, value));
        return [column.name, (/** @type {Row} */ row) => view(row[column.name]?.valueOf() ?? null)];
    }));
    const view = tableView({ ...table, cells }, { views });
    view.querySelectorAll("table").forEach(makeOneTabStop);
    return view;
}
