// The tree that an icicle chart draws, and the search in it.

/**
 * @typedef {object} Part
 * @property {Row} row  with parent, name and bytes; perhaps with count, id and is_type
 * @property {Part | null} parent
 * @property {Part[]} children  the largest first
 * @property {number} depth
 */
/**
 * @typedef {object} Found
 * @property {Part[]} matches  the largest first
 * @property {Set<Part>} matching  the same parts
 * @property {Set<Part>} leading  those, and every part above one
 * @property {number} bytes  of all matches; one that lies under another adds nothing
 */

/** @param {Row[]} rows each after its parent @returns {Part[]} in the same order */
function partsOf(rows) {
    /** @type {Part[]} */
    const parts = [];
    for (const row of rows) {
        const parent = parts.length ? parts[row.parent] : null;
        const part = { row, parent, children: [], depth: parent ? parent.depth + 1 : 0 };
        if (parent) parent.children.push(part);
        parts.push(part);
    }
    for (const part of parts) part.children.sort((a, b) => b.row.bytes - a.row.bytes);
    return parts;
}

/**
 * The name on a bar. A function keeps its class, and a name with a place in a file stays whole.
 * @param {Row} row
 */
function barName({ name, is_type }) {
    if (/:\d/.test(name)) return name;
    return is_type !== false ? shortName(name)
        : name.replace(/\b(?:\w+(?:\.|::))+(?=[A-Za-z_][\w$]*(?:\.|::)[A-Za-z_<.])/g, "");
}

/** @param {Row} row @param {string} name its whole name, or a short one */
function partTitle(row, name) {
    return row.count > 1 ? `${name} ×${format("count", row.count)}` : name;
}

/**
 * The same for a name wherever it stands.
 * @param {string} name
 */
function tintOf(name) {
    const hash = [...name].reduce((sum, c) => (sum * 31 + c.charCodeAt(0)) % 65521, 7);
    return `tint${hash % 5}`;
}

/**
 * A part matches by its whole name, or by the shorter one that its bar shows.
 * @param {Part[]} parts each after its parent @param {string} text
 * @returns {Found}
 */
function findParts(parts, text) {
    const wanted = text.trim().toLowerCase();
    const matches = !wanted ? [] : parts.filter(({ row, parent }) => parent &&
        [row.name, barName(row)].some(
            (name) => partTitle(row, name).toLowerCase().includes(wanted)));
    const matching = new Set(matches), leading = new Set(), covered = new Set();
    let bytes = 0;
    for (const part of parts) {
        const isUnderMatch = covered.has(part.parent);
        if (isUnderMatch || matching.has(part)) covered.add(part);
        if (!isUnderMatch && matching.has(part)) bytes += part.row.bytes;
    }
    for (const part of [...parts].reverse()) {
        if (matching.has(part) || leading.has(part)) leading.add(part).add(part.parent);
    }
    return { matches: matches.sort((a, b) => b.row.bytes - a.row.bytes), matching, leading, bytes };
}
