// A tree of sizes, with each part drawn under its whole: the flame graph and the dominator chart.

const ICICLE_ROW = 22;
const THINNEST_SHARE = 0.002;

/**
 * @typedef {object} Part
 * @property {Row} row  with parent, name and bytes; perhaps with count, id and is_type
 * @property {Part | null} parent
 * @property {Part[]} children
 */

/** @param {Row[]} rows each after its parent @returns {Part} */
function partsOf(rows) {
    /** @type {Part[]} */
    const parts = [];
    for (const row of rows) {
        const part = { row, parent: parts.length ? parts[row.parent] : null, children: [] };
        if (part.parent) part.parent.children.push(part);
        parts.push(part);
    }
    for (const part of parts) part.children.sort((a, b) => b.row.bytes - a.row.bytes);
    return parts[0];
}

/**
 * The same for a name wherever it stands.
 * @param {string} name
 */
function tintOf(name) {
    const hash = [...name].reduce((sum, c) => (sum * 31 + c.charCodeAt(0)) % 65521, 7);
    return `tint${hash % 5}`;
}

/** @param {Table} table */
function icicleView(table) {
    const top = partsOf(rowsOf(table));
    const chart = el("div", "icicle");
    const search = searchBox("Highlight");
    const reset = el("button", { onclick: () => draw(top) }, "Show all");
    const chosen = el("span", "range");
    /** @type {WeakMap<EventTarget, Part>} */
    const partOfBar = new WeakMap();
    let focus = top;

    /** @param {Row} row @param {string} name */
    const title = (row, name) => (row.count > 1 ? `${name} ×${format("count", row.count)}` : name);

    /** @param {Part} part @param {number} depth @param {number} left @param {number} width */
    function bar(part, depth, left, width) {
        const { row } = part, text = search.value.toLowerCase();
        const tint = row.is_type ? "" : tintOf(row.name);
        const look = text ? (row.name.toLowerCase().includes(text) ? "match" : "") : tint;
        const button = el("button", { className: look, onclick: () => draw(part) },
            width > 0.015 && title(row, shortName(row.name)),
            width > 0.08 && el("small", {}, format("bytes", row.bytes)));
        Object.assign(button.style,
            { top: `${depth * ICICLE_ROW}px`, left: `${left * 100}%`, width: `${width * 100}%` });
        partOfBar.set(button, part);
        chart.append(button);
    }

    /** @param {Part} part @param {number} depth @param {number} left @returns {number} its reach */
    function barsFrom(part, depth, left) {
        bar(part, depth, left, part.row.bytes / focus.row.bytes);
        let deepest = depth;
        for (const child of part.children) {
            const width = child.row.bytes / focus.row.bytes;
            if (width < THINNEST_SHARE) break;
            deepest = Math.max(deepest, barsFrom(child, depth + 1, left));
            left += width;
        }
        return deepest;
    }

    /** @param {Part} part */
    function draw(part) {
        focus = part;
        const above = [];
        for (let other = part.parent; other; other = other.parent) above.unshift(other);
        fill(chart);
        above.forEach((other, depth) => bar(other, depth, 0, 1));
        chart.style.height = `${(barsFrom(part, above.length, 0) + 1) * ICICLE_ROW}px`;
        reset.hidden = part === top;
        fill(chosen, part === top ? "Click a bar to zoom." : title(part.row, part.row.name),
            SERVED && part.row.id && objectLink(part.row.id));
    }

    search.oninput = () => draw(focus);
    addTooltip(chart, (event) => {
        const part = event.target && partOfBar.get(event.target);
        if (!part) return [];
        const { name, bytes } = part.row;
        return [title(part.row, name),
            `${format("bytes", bytes)}, ${format("share", bytes / top.row.bytes)}`];
    });
    draw(top);
    return el("div", {}, el("div", "tools", search, chosen, reset), el("div", "scroll tall", chart),
        notesView(table.notes));
}
