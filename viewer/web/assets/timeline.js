// Memory above and pauses below, over one time axis that zooms.

const PLOT = { left: 64, right: 24, top: 22, memory: 220, gap: 30, pauses: 120, axis: 26 };

/** @typedef {Key & {column: string, points: [number, number][]}} Series */

/**
 * The round step that cuts a range into about so many parts.
 * @param {number} range @param {number} parts
 */
function roundStep(range, parts) {
    const power = 10 ** Math.floor(Math.log10(range / parts));
    return power * ([1, 2, 5].find((factor) => factor * power * parts >= range) || 10);
}

const SPACE_INKS = ["young", "aging", "old", "large", "pinned"];

/**
 * The spaces of the heap that ever held anything, or else the heap as a whole. A space that shares
 * its role with an earlier one takes a colour that is left over.
 * @param {Row[]} sizes @param {Row[]} spaces
 */
function partsOfHeap(sizes, spaces) {
    /** @param {{column: string}} part */
    const isUsed = ({ column }) => sizes.some(
        (row) => row[`${column}_before`] || row[`${column}_after`]);
    const parts = spaces.map((row, id) => ({ ...spaceKey(row.name, row.role), column: `${id}` }))
        .filter((part) => part.ink !== "outside" && isUsed(part));
    const spare = SPACE_INKS.filter((ink) => !parts.some((part) => part.ink === ink));
    parts.forEach((part, i) => {
        const isTaken = parts.slice(0, i).some((earlier) => earlier.ink === part.ink);
        if (isTaken) part.ink = spare.shift() || "other";
    });
    return parts.length ? parts : [{ name: "heap", ink: "heap", column: "heap" }].filter(isUsed);
}

/**
 * Each layer includes those under it. The old generations lie lowest, where their growth shows.
 * @param {Row[]} sizes @param {Row[]} spaces
 * @returns {Series[]} the topmost first
 */
function heapLayers(sizes, spaces) {
    /** @type {Series[]} */
    const layers = [];
    for (const part of partsOfHeap(sizes, spaces).reverse()) {
        const under = layers.length ? layers[0].points : null;
        /** @type {[number, number][]} */
        const points = sizes.flatMap((row) => {
            const before = row[`${part.column}_before`], after = row[`${part.column}_after`] || 0;
            return [[row.start_ms, before === null ? after : before], [row.end_ms, after]];
        });
        points.sort((a, b) => a[0] - b[0]); // a background collection spans others
        if (under) points.forEach((point, i) => (point[1] += under[i][1]));
        layers.unshift({ ...part, points });
    }
    return layers;
}

class Timeline {
    /** @param {Page} page */
    constructor(page) {
        const { sizes, memory, pauses, markers, extent, spaces } = page.tables;
        this.sizes = rowsOf(sizes);
        this.pauses = rowsOf(pauses);
        this.markers = rowsOf(markers);
        this.layers = heapLayers(this.sizes, rowsOf(spaces));
        this.lines = [
            this.line("committed", this.sizes, "end_ms", "committed_bytes"),
            this.line("resident", rowsOf(memory), "time_ms", "resident_bytes"),
        ].filter((line) => line.points.length > 1);
        this.hasMemory = this.layers.length + this.lines.length > 0;

        const { from_ms, to_ms } = rowsOf(extent)[0];
        this.whole = { from: from_ms, to: Math.max(to_ms, from_ms + 0.001) };
        this.shown = this.whole;
        this.width = 0;
        /** @type {{from: number, to: number} | null} in pixels */
        this.drag = null;
        this.canvas = el("canvas", "timeline");
        this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
        this.range = el("span", "range");
        this.reset = el("button", { onclick: () => this.zoom(this.whole) }, "Show all");
        this.canvas.style.height = `${this.pausesTop() + PLOT.pauses + PLOT.axis}px`;
        this.listen();
    }

    /**
     * @param {string} name @param {Row[]} rows @param {string} time @param {string} value
     * @returns {Series}
     */
    line(name, rows, time, value) {
        const known = rows.filter((row) => row[value] !== null);
        const key = { name, ink: name, column: value };
        return { ...key, points: known.map((row) => [row[time], row[value]]) };
    }

    pausesTop() {
        return PLOT.top + (this.hasMemory ? PLOT.memory + PLOT.gap : 0);
    }

    /** @param {number} ms */
    x(ms) {
        const { from, to } = this.shown;
        return PLOT.left + ((ms - from) / (to - from)) * this.width;
    }

    /** @param {number} x */
    timeAt(x) {
        const { from, to } = this.shown;
        return from + Math.min(Math.max((x - PLOT.left) / this.width, 0), 1) * (to - from);
    }

    /** @param {{from: number, to: number}} range */
    zoom(range) {
        if (range.to - range.from >= 0.001) this.shown = range;
        this.draw();
    }

    listen() {
        const canvas = this.canvas;
        canvas.onpointerdown = (event) => {
            this.drag = { from: event.offsetX, to: event.offsetX };
            canvas.setPointerCapture(event.pointerId);
        };
        canvas.onpointermove = (event) => {
            if (!this.drag) return;
            this.drag.to = event.offsetX;
            this.draw();
        };
        canvas.onpointerup = () => {
            const [from, to] = Object.values(this.drag || { from: 0, to: 0 }).sort((a, b) => a - b);
            this.drag = null;
            const dragged = { from: this.timeAt(from), to: this.timeAt(to) };
            this.zoom(to - from > 4 ? dragged : this.shown);
        };
        canvas.ondblclick = () => this.zoom(this.whole);
        addTooltip(canvas, (event) => this.describe(event.offsetX, event.offsetY));
        new ResizeObserver(() => this.draw()).observe(canvas);
        addEventListener("themechange", () => this.draw());
    }

    /** @param {number} x @param {number} y */
    describe(x, y) {
        /** @param {Row} row */
        const distance = (row) => {
            const end = row.start_ms + (row.pause_ms || 0);
            return Math.max(this.x(row.start_ms) - x, x - this.x(end), 0);
        };
        if (y >= this.pausesTop() - PLOT.gap / 2) {
            const near = this.pauses.filter((row) => distance(row) < 5);
            const [pause] = near.sort((a, b) => b.pause_ms - a.pause_ms);
            return !pause ? [] : [
                `${format("ms", pause.pause_ms)} pause at ${format("time", pause.start_ms)}`,
                [pause.number !== null && `collection ${pause.number}`,
                    pause.generation, pause.reason].filter(Boolean).join(", "),
            ];
        }
        const marker = this.markers.find((row) => distance(row) < 4);
        if (marker) return [marker.name, format("time", marker.start_ms)];
        if (!this.sizes.length) return [];
        const size = this.sizes.reduce((a, b) => (distance(b) < distance(a) ? b : a));
        return [`collection ${size.number} at ${format("time", size.start_ms)}`,
            ...this.layers.map(({ name, column }) => `${name}: ` +
                `${format("bytes", size[`${column}_before`])} → ` +
                `${format("bytes", size[`${column}_after`])}`)];
    }

    /**
     * @param {string} text @param {number} x @param {number} y @param {CanvasTextAlign} align
     * @param {string} [ink]
     */
    write(text, x, y, align, ink = "faint") {
        Object.assign(this.pen, { fillStyle: colour(ink), textAlign: align });
        this.pen.fillText(text, x, y);
    }

    /**
     * Draws the grid of a panel that reaches up to `most`, and returns its scale.
     * @param {string} kind @param {number} top @param {number} height @param {number} most
     */
    panel(kind, top, height, most) {
        const unit = kind === "bytes" ? 1024 ** Math.floor(Math.log2(most) / 10) : 1;
        const step = roundStep(most / unit, height / 30) * unit;
        /** @param {number} value */
        const y = (value) => top + height * (1 - value / (most * 1.08));
        for (let value = 0; value <= most * 1.08; value += step) {
            this.write(format(kind, value), PLOT.left - 6, y(value) + 4, "right");
            this.pen.fillStyle = colour("line");
            this.pen.fillRect(PLOT.left, Math.round(y(value)), this.width, 1);
        }
        return y;
    }

    /**
     * Those in view, and one more on either side.
     * @param {Series} series
     */
    pointsInView({ points }) {
        const { from, to } = this.shown;
        return points.filter((_, i) => points[Math.min(i + 1, points.length - 1)][0] >= from &&
            points[Math.max(i - 1, 0)][0] <= to);
    }

    drawMemory() {
        const pen = this.pen;
        const all = [...this.layers, ...this.lines].map((series) => this.pointsInView(series));
        const most = all.flat().reduce((highest, point) => Math.max(highest, point[1]), 1024);
        const y = this.panel("bytes", PLOT.top, PLOT.memory, most);

        pen.save();
        pen.beginPath();
        pen.rect(PLOT.left, 0, this.width, PLOT.top + PLOT.memory);
        pen.clip();
        [...this.layers, ...this.lines].forEach(({ ink }, i) => {
            const points = all[i];
            if (!points.length) return;
            pen.beginPath();
            for (const [ms, bytes] of points) pen.lineTo(this.x(ms), y(bytes));
            Object.assign(pen, { fillStyle: colour(ink), strokeStyle: colour(ink) });
            if (i >= this.layers.length) return pen.stroke();
            pen.lineTo(this.x(points[points.length - 1][0]), y(0));
            pen.lineTo(this.x(points[0][0]), y(0));
            pen.fill();
        });
        pen.restore();
    }

    drawPauses() {
        const { from, to } = this.shown;
        const pauses = this.pauses.filter((row) => row.start_ms <= to &&
            row.start_ms + row.pause_ms >= from).sort((a, b) => b.pause_ms - a.pause_ms);
        if (!pauses.length) return;
        const longest = pauses[0];
        const y = this.panel("ms", this.pausesTop(), PLOT.pauses, longest.pause_ms || 1);
        const inks = Object.fromEntries([...SPACE_INKS, "other"].map((n) => [n, colour(n)]));

        for (const pause of pauses) {
            const left = this.x(Math.max(pause.start_ms, from));
            const width = this.x(Math.min(pause.start_ms + pause.pause_ms, to)) - left;
            const height = Math.max(y(0) - y(pause.pause_ms), 1);
            this.pen.fillStyle = inks[pauseKey(pause).ink];
            this.pen.fillRect(left, y(0) - height, Math.max(width, 2), height);
        }
        const x = this.x(Math.max(longest.start_ms, from));
        const label = longest.reason === "snapshot" ? "for a snapshot" : "longest pause";
        this.write(`${label}: ${format("ms", longest.pause_ms)}`, x, y(longest.pause_ms) - 5,
            x > PLOT.left + this.width - 150 ? "right" : "left", "ink");
    }

    drawAxisAndMarkers() {
        const { from, to } = this.shown;
        const bottom = this.pausesTop() + PLOT.pauses;
        const step = roundStep(to - from, this.width / 110);
        const decimals = Math.max(0, Math.ceil(-Math.log10(step / 1000) - 1e-9));
        for (let tick = Math.ceil(from / step); tick * step <= to; tick++) {
            const text = `${((tick * step) / 1000).toFixed(decimals)} s`;
            this.write(text, this.x(tick * step), bottom + 18, "center");
        }
        let free = PLOT.left, last = -1;
        for (const marker of this.markers) {
            const x = Math.round(this.x(marker.start_ms));
            if (marker.start_ms < from || marker.start_ms > to || x === last) continue;
            last = x;
            const named = x >= free, name = marker.name.slice(0, 24);
            if (named) this.write(name, x + 4, 12, "left");
            if (named) free = x + this.pen.measureText(name).width + 16;
            this.pen.fillStyle = colour("marker");
            this.pen.fillRect(x, named ? 2 : 16, 1, named ? bottom - 2 : 6);
        }
    }

    draw() {
        const { canvas, pen } = this;
        this.width = canvas.clientWidth - PLOT.left - PLOT.right;
        if (this.width <= 0) return;
        canvas.width = canvas.clientWidth * devicePixelRatio;
        canvas.height = canvas.clientHeight * devicePixelRatio;
        pen.scale(devicePixelRatio, devicePixelRatio);
        Object.assign(pen, { font: "11px system-ui, sans-serif", lineWidth: 1.5 });

        if (this.hasMemory) this.drawMemory();
        this.drawPauses();
        this.drawAxisAndMarkers();
        if (this.drag) {
            pen.fillStyle = colour("selection");
            pen.fillRect(this.drag.from, 0, this.drag.to - this.drag.from, canvas.clientHeight);
        }
        this.reset.hidden = this.shown === this.whole;
        this.range.textContent = this.reset.hidden ? "Drag across the chart to zoom."
            : `${format("time", this.shown.from)} to ${format("time", this.shown.to)}`;
    }

    view() {
        const keys = [...this.layers, ...this.lines, ...this.pauses.map(pauseKey)];
        return el("div", {}, el("div", "tools", legend(keys), this.range, this.reset),
            this.canvas);
    }
}
