// Lets the Tab key cross a table in one step. The arrows move between its buttons and links.

const TABLE_CONTROLS = "button, a[href]";

/**
 * The control that an arrow leads to. Up and down keep the position within a row.
 * @param {HTMLTableElement} table @param {HTMLElement} from @param {string} key
 * @returns {Element | undefined}
 */
function controlBeside(table, from, key) {
    const rows = [...table.rows].map((row) => [...row.querySelectorAll(TABLE_CONTROLS)])
        .filter((controls) => controls.length > 0);
    const row = rows.findIndex((controls) => controls.includes(from));
    if (row < 0) return undefined;
    const position = rows[row].indexOf(from);
    /** @param {Element[] | undefined} controls */
    const inRow = (controls) => controls && controls[Math.min(position, controls.length - 1)];
    return {
        ArrowLeft: rows[row][position - 1],
        ArrowRight: rows[row][position + 1],
        ArrowUp: inRow(rows[row - 1]),
        ArrowDown: inRow(rows[row + 1]),
        Home: inRow(rows[0]),
        End: inRow(rows[rows.length - 1]),
    }[key];
}

/** @param {HTMLTableElement} table whose rows may change later */
function makeOneTabStop(table) {
    /** @type {EventTarget | null} */
    let current = null;
    function renumber() {
        const controls = /** @type {HTMLElement[]} */ ([...table.querySelectorAll(TABLE_CONTROLS)]);
        const stop = controls.find((control) => control === current) || controls[0];
        for (const control of controls) control.tabIndex = control === stop ? 0 : -1;
    }
    table.addEventListener("focusin", (event) => {
        current = event.target;
        renumber();
    });
    table.addEventListener("keydown", (event) => {
        const next = controlBeside(table, /** @type {HTMLElement} */ (event.target), event.key);
        if (!(next instanceof HTMLElement) || event.altKey) return;
        event.preventDefault();
        next.focus();
    });
    new MutationObserver(renumber).observe(table, { childList: true, subtree: true });
    renumber();
}
