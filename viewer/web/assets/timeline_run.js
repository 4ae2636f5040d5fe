// One run's tables, turned into what the timeline plots. Times are in milliseconds.

/** @typedef {{from: number, to: number}} Stretch */
/** @typedef {[number, number]} Point  a time and a size */
/** @typedef {Key & {column: string, points: Point[]}} Series */
/**
 * @typedef {object} Lane
 * @property {string} kind  "cycle", "stall", "failure" or "cause"
 * @property {string} title
 * @property {Row[]} spans  with start_ms, duration_ms, number and name
 * @property {Row[]} phases  of its cycles, in the same form
 */
/**
 * @typedef {object} Run
 * @property {Stretch} whole
 * @property {boolean} isUntimed  its pauses stand one after another, since it has no times
 * @property {Series[]} layers  the spaces of the heap, the topmost first
 * @property {Series[]} lines
 * @property {Series} floor
 * @property {(Key & {bytes: number})[]} limits
 * @property {Row[]} sizes
 * @property {Row[]} pauses
 * @property {Row[]} markers
 * @property {Lane[]} lanes
 * @property {string[]} notes
 */

const SPACE_INKS = ["young", "aging", "old", "large", "pinned"];

/** @param {Row} row @param {string} column */
function tellsOf(row, column) {
    return row[`${column}_before`] !== null || row[`${column}_after`] !== null;
}

/**
 * The spaces that ever held anything. A space that shares its role with an earlier one takes a
 * colour that is left over.
 * @param {Row[]} sizes @param {Row[]} spaces
 */
function usedSpaces(sizes, spaces) {
    const used = spaces.map((row, id) => ({ ...spaceKey(row.name, row.role), column: `${id}` }))
        .filter(({ column }) => sizes.some(
            (row) => row[`${column}_before`] || row[`${column}_after`]));
    const spare = SPACE_INKS.filter((ink) => !used.some((space) => space.ink === ink));
    used.forEach((space, i) => {
        const isTaken = used.slice(0, i).some((earlier) => earlier.ink === space.ink);
        if (isTaken && space.ink !== "outside") space.ink = spare.shift() || "other";
    });
    return used;
}

/**
 * A space's size at the start and the end of each collection. Where one does not tell it, the space
 * keeps the size that it had.
 * @param {Row[]} sizes @param {string} column
 * @returns {Point[]}
 */
function sizePoints(sizes, column) {
    const told = sizes.flatMap((row) => [
        [row.start_ms, row[`${column}_before`] ?? row[`${column}_after`]],
        [row.end_ms, row[`${column}_after`]]]);
    told.sort((a, b) => a[0] - b[0]); // a background collection spans others
    let last = 0;
    return told.map(([ms, bytes]) => [ms, (last = bytes ?? last)]);
}

/**
 * Each layer includes those under it. The old generations lie lowest, where their growth shows.
 * Without sizes of spaces, the heap as a whole is the one layer.
 * @param {Row[]} sizes @param {Row[]} spaces
 * @returns {Series[]} the topmost first
 */
function heapLayers(sizes, spaces) {
    const parts = usedSpaces(sizes, spaces).filter((space) => space.ink !== "outside");
    if (!parts.length && sizes.length) parts.push({ name: "heap", ink: "heap", column: "heap" });
    const telling = sizes.filter((row) => parts.some(({ column }) => tellsOf(row, column)));
    /** @type {Series[]} */
    const layers = [];
    for (const part of parts.reverse()) {
        const points = sizePoints(telling, part.column);
        if (layers.length) points.forEach((point, i) => (point[1] += layers[0].points[i][1]));
        layers.unshift({ ...part, points });
    }
    return layers;
}

/**
 * @param {Key} key @param {Row[]} rows @param {string} time @param {string} column
 * @returns {Series}
 */
function lineOf(key, rows, time, column) {
    const known = rows.filter((row) => row[column] !== null);
    return { ...key, column, points: known.map((row) => [row[time], row[column]]) };
}

/** @param {Row} lane */
function laneTitle({ kind, name, count }) {
    const title = {
        cycle: name && `${name.startsWith("concurrent") ? "" : "concurrent "}${name} cycles`,
        stall: `${name || "other"} stalls, in which a thread waited`,
        failure: name || "other failures",
        cause: name ? `cause: ${name}` : "other causes",
    }[/** @type {string} */ (kind)];
    return `${title} ×${format("count", count)}`;
}

/** @param {Row[]} heads @param {Row[]} spans @returns {Lane[]} */
function lanesOf(heads, spans) {
    /** @param {Row | undefined} head */
    const spansOf = (head) => spans.filter((span) => heads[span.lane] === head);
    return ["cycle", "stall", "failure", "cause"].flatMap((kind) => heads
        .filter((head) => head.kind === kind && head.count > 0)
        .map((head) => ({
            kind,
            title: laneTitle(head),
            spans: spansOf(head),
            phases: spansOf(heads.find((other) => kind === "cycle" && other.kind === "phase" &&
                other.name === head.name)),
        })));
}

/** @param {Page} page @returns {Run | null} */
function runOf({ tables }) {
    if (!tables.pauses && !tables.sizes && !tables.memory) return null;
    const [extent] = rowsOf(tables.extent), spaces = rowsOf(tables.spaces);
    const sizes = rowsOf(tables.sizes), memory = rowsOf(tables.memory);
    const floor = rowsOf(tables.floor), last = memory[memory.length - 1];
    const floorName = floor.every((row) => row.is_certain) ? "floor" : "floor, at most";
    return {
        whole: { from: extent.from_ms, to: Math.max(extent.to_ms, extent.from_ms + 0.001) },
        isUntimed: extent.is_untimed,
        layers: heapLayers(sizes, spaces),
        lines: [
            lineOf({ name: "committed", ink: "committed" }, sizes, "end_ms", "committed_bytes"),
            lineOf({ name: "resident", ink: "resident" }, memory, "time_ms", "resident_bytes"),
            ...usedSpaces(sizes, spaces).filter(({ ink }) => ink === "outside").map(
                ({ name, ink, column }) => lineOf({ name: `${name}, outside the heap`, ink },
                    sizes, "end_ms", `${column}_after`)),
        ].filter((line) => line.points.length > 1),
        floor: lineOf({ name: floorName, ink: "floor" }, floor, "time_ms", "bytes"),
        limits: [
            { name: "heap's limit", ink: "limit", bytes: extent.limit_bytes },
            { name: "cgroup's limit", ink: "limit", bytes: last && last.limit_bytes },
        ].filter((limit) => limit.bytes > 0),
        sizes,
        pauses: rowsOf(tables.pauses).sort((a, b) => a.start_ms - b.start_ms),
        markers: rowsOf(tables.markers),
        lanes: lanesOf(rowsOf(tables.lanes), rowsOf(tables.lane_spans)),
        notes: [
            floorSentence(floor, extent.limit_bytes, sizes.length > 0),
            extent.is_untimed && "The file has no times, so its pauses stand one after another.",
            extent.lacks_pauses && "The file does not tell how long the collections paused.",
            ...["pauses", "sizes", "floor", "memory", "markers", "lanes"].flatMap(
                (name) => (tables[name] ? tables[name].notes : [])),
        ].filter(Boolean),
    };
}

/**
 * @param {Row[]} floor @param {number | null} limit
 * @param {boolean} hasSizes
 */
function floorSentence(floor, limit, hasSizes) {
    if (!floor.length) {
        return hasSizes && "No collection measured the whole heap, so its floor, which is its " +
            "size without garbage, is not known.";
    }
    const first = floor[0], last = floor[floor.length - 1];
    /** @param {Row} row */
    const size = (row) => `${row.is_certain ? "" : "at most "}${format("bytes", row.bytes)} ` +
        `at ${format("time", row.time_ms)}`;
    return "The floor is the heap's size without garbage. It was " +
        (first === last ? size(last) : `${size(first)}, and ${size(last)}`) +
        (limit ? `, which is ${format("share", last.bytes / limit)} of the limit.` : ".");
}
