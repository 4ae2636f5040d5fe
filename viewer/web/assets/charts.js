// The pause distribution and the map of the address space.

/**
 * Bars as high as the time that their pauses took together: by count, the rare long ones that
 * matter would not show.
 * @param {Table} table with a row for each generation in each range of durations
 */
function histogramView(table) {
    const rows = rowsOf(table);
    const starts = [...new Set(rows.map((row) => row.from_ms))];
    const bins = starts.map((start) => rows.filter((row) => row.from_ms === start));
    /** @param {Row[]} bin @param {string} column */
    const sum = (bin, column) => bin.reduce((total, row) => total + row[column], 0);
    const most = Math.max(...bins.map((bin) => sum(bin, "total_ms")));

    const bars = bins.map((bin) => {
        const count = sum(bin, "count");
        const pieces = bin.filter((row) => row.count).reverse().map((row) => {
            const piece = el("i");
            piece.style.height = `${Math.max((row.total_ms / most) * 130, 2)}px`;
            piece.style.background = `var(--${pauseKey(row).ink})`;
            return piece;
        });
        const title = `${format("count", count)} from ${format("ms", bin[0].from_ms)} to ` +
            `${format("ms", bin[0].to_ms)}: ${format("ms", sum(bin, "total_ms"))} in all`;
        return el("div", { title }, count > 0 && el("b", {}, `×${format("count", count)}`),
            ...pieces, el("span", {}, format("ms", bin[0].from_ms).replace(/\.0+ /, " ")));
    });
    const keys = bins[0].filter(({ role }) => rows.some((row) => row.role === role && row.count))
        .map(pauseKey);
    return el("div", "whole",
        el("div", "tools", legend(keys), el("span", "range",
            "A bar's height is the time spent in pauses of that length, and × is their number.")),
        el("div", "scroll", el("div", "histogram", ...bars)), notesView(table.notes));
}

/** @param {Table} table with a row for each cell of addresses, in order */
function segmentMapView(table) {
    const rows = rowsOf(table);
    const map = el("div", "map");
    /** @type {WeakMap<EventTarget, Row>} */
    const rowOfCell = new WeakMap();
    let run = el("div");

    rows.forEach((row, i) => {
        if (i === 0 || row.segment !== rows[i - 1].segment) {
            run = el("div", "segment");
            map.append(run);
        }
        const cell = el("i", row.pins ? "pin" : "");
        const used = row.used_bytes ? Math.max(row.used_bytes / row.bytes, 0.08) : 0;
        const name = row.role || "other";
        cell.style.backgroundImage = `linear-gradient(var(--${name}), var(--${name}))`;
        cell.style.backgroundSize = `100% ${used * 100}%`;
        rowOfCell.set(cell, row);
        run.append(cell);
    });
    addTooltip(map, (event) => {
        const row = event.target && rowOfCell.get(event.target);
        return !row ? [] : [`${row.address} ${row.generation || ""}`,
            `${format("bytes", row.used_bytes)} of ${format("bytes", row.bytes)} live`,
            row.pins ? `${format("count", row.pins)} pinned` : ""];
    });

    const keys = rows.filter((row) => row.role).map((row) => spaceKey(row.generation, row.role))
        .sort((a, b) => a.name.localeCompare(b.name));
    keys.push({ name: "free", ink: "free" });
    if (rows.some((row) => row.pins)) keys.push({ name: "has a pinned object", ink: "pin" });
    return el("div", {}, el("div", "tools", legend(keys)), map, notesView(table.notes));
}
