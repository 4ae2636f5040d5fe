// A table of types, in which a name opens to show what keeps the type's objects alive.

/**
 * A name as one word for a shell.
 * @param {string} name
 */
function shellWord(name) {
    return /^[\w.:/+-]+$/.test(name) ? name : `'${name.replace(/'/g, "'\\''")}'`;
}

/** @param {string} type @param {Page} page */
function typePathsView(type, { tables, texts }) {
    const paths = rowsOf(tables.type_paths).filter((row) => row.type === type);
    const command = `gcscope why ${texts.input || "FILE"} ${shellWord(type)}`;
    return el("div", "type-paths",
        ...paths.map((row) => el("div", {},
            row.share !== null && el("h4", {}, `${format("share", row.share)} of their bytes`),
            explanationView(row))),
        el("p", "notes", paths.length ? "For every path, run " : "This page has paths only for " +
            "the largest types that are in its heap. For this one, run ", codeView(command)));
}

/** @param {string} type @param {Page} page */
function typeButton(type, page) {
    const button = el("button", "type-name", ...breakable(type));
    const opened = el("tr", "opened");
    button.setAttribute("aria-expanded", "false");
    button.onclick = () => {
        const row = /** @type {HTMLTableRowElement} */ (button.closest("tr"));
        button.setAttribute("aria-expanded", `${!opened.isConnected}`);
        if (opened.isConnected) return opened.remove();
        fill(opened, el("td", { colSpan: row.cells.length }, typePathsView(type, page)));
        row.after(opened);
    };
    return button;
}

/**
 * @param {Table} table with a type in the column "name"
 * @param {Page} page
 */
function typesView(table, page) {
    return el("div", {},
        el("p", "notes hint", "Choose a type to see its paths from the roots."),
        reportTableView(table, { name: (type) => typeButton(type, page) }));
}
