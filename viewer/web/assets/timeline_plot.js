// Draws a stretch of a run as SVG: memory above, pauses below, and then the lanes.

const PLOT = { left: 62, right: 8, top: 22, memory: 200, gap: 30, pauses: 110, axis: 26, lane: 28 };
const FARTHEST_LIMIT = 4; // a limit more times as high as the heap would flatten it
const PAUSE_INKS = ["young", "aging", "old", "concurrent", "other"];
const PHASE_INKS = ["phase0", "phase1", "phase2", "phase3", "phase4"];

/** @typedef {{bytes: number, ms: number}} Heights  the values that the two charts reach up to */

/**
 * @param {string} tag @param {Record<string, string | number>} attributes @param {Child[]} children
 */
function shape(tag, attributes, ...children) {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
    fill(element, ...children);
    return element;
}

/**
 * The round step that cuts a range into about so many parts.
 * @param {number} range @param {number} parts
 */
function roundStep(range, parts) {
    const power = 10 ** Math.floor(Math.log10(range / parts));
    return power * ([1, 2, 5].find((factor) => factor * power * parts >= range) || 10);
}

/**
 * Those in the stretch, and one more on either side.
 * @param {Point[]} points @param {Stretch} stretch
 */
function pointsIn(points, { from, to }) {
    return points.filter((_, i) => points[Math.min(i + 1, points.length - 1)][0] >= from &&
        points[Math.max(i - 1, 0)][0] <= to);
}

/** @param {Run} run @param {Stretch} stretch */
function pausesIn(run, { from, to }) {
    return run.pauses.filter((row) => row.start_ms <= to && row.start_ms + row.pause_ms >= from);
}

/**
 * The program's own longest, if there is one: a pause for a snapshot would dwarf the others.
 * @param {Row[]} pauses
 * @returns {Row | undefined}
 */
function longestOf(pauses) {
    const own = pauses.filter((row) => row.reason !== "snapshot");
    return (own.length ? own : pauses).reduce((a, b) => (b.pause_ms > a.pause_ms ? b : a),
        own[0] || pauses[0]);
}

/** @param {Run} run @param {Stretch} stretch @returns {Heights} */
function heightsOf(run, stretch) {
    const used = [...run.layers, ...run.lines].flatMap(({ points }) => pointsIn(points, stretch))
        .reduce((highest, point) => Math.max(highest, point[1]), 1024);
    const near = run.limits.map(({ bytes }) => bytes).filter((b) => b <= used * FARTHEST_LIMIT);
    return {
        bytes: Math.max(used, ...near),
        ms: longestOf(pausesIn(run, stretch))?.pause_ms || 1,
    };
}

/**
 * The phases that took most time, each with a colour of its own.
 * @param {Run} run
 * @returns {Key[]}
 */
function phaseKeys(run) {
    const totals = new Map();
    for (const { name, duration_ms } of run.lanes.flatMap((lane) => lane.phases)) {
        totals.set(name, (totals.get(name) || 0) + duration_ms);
    }
    return [...totals].sort((a, b) => b[1] - a[1]).slice(0, PHASE_INKS.length)
        .map(([name], i) => ({ name, ink: PHASE_INKS[i] }));
}

class Plot {
    /** @param {Run} run @param {Stretch} shown @param {Heights} heights @param {number} width */
    constructor(run, shown, heights, width) {
        this.run = run;
        this.shown = shown;
        this.heights = heights;
        this.width = width;
        this.right = width - PLOT.right;
        this.hasMemory = run.layers.length + run.lines.length > 0;
        this.pausesTop = PLOT.top + (this.hasMemory ? PLOT.memory + PLOT.gap : 0);
        this.axisTop = this.pausesTop + (run.pauses.length ? PLOT.pauses : -PLOT.gap);
        this.lanesTop = this.axisTop + PLOT.axis;
        this.height = this.lanesTop + run.lanes.length * PLOT.lane + 2;
    }

    /** @param {number} ms */
    x(ms) {
        const { from, to } = this.shown;
        return PLOT.left + ((ms - from) / (to - from)) * (this.right - PLOT.left);
    }

    /** @param {number} x */
    timeAt(x) {
        const { from, to } = this.shown, share = (x - PLOT.left) / (this.right - PLOT.left);
        return from + Math.min(Math.max(share, 0), 1) * (to - from);
    }

    /** @param {string} text @param {number} x @param {number} y @param {string} [look] */
    label(text, x, y, look = "") {
        return shape("text", { x, y, class: look }, text);
    }

    /** @param {string} outline @param {string} ink */
    area(outline, ink) {
        const path = shape("path", { d: outline, class: `area ${ink}` });
        path.style.fill = `var(--${ink})`;
        return path;
    }

    /**
     * The outline of a bar that lasts from one time to another, cut to what is shown.
     * @param {number} from @param {number} length @param {number} top @param {number} height
     */
    bar(from, length, top, height) {
        if (from > this.shown.to || from + length < this.shown.from) return "";
        const left = this.x(Math.max(from, this.shown.from));
        const width = Math.max(this.x(Math.min(from + length, this.shown.to)) - left, 2).toFixed(1);
        return `M${left.toFixed(1)} ${top.toFixed(1)}h${width}v${height.toFixed(1)}h-${width}z`;
    }

    /**
     * The grid of a chart that reaches up to `most`, and its scale.
     * @param {string} kind @param {number} top @param {number} height @param {number} most
     */
    grid(kind, top, height, most) {
        const unit = kind === "bytes" ? 1024 ** Math.floor(Math.log2(most) / 10) : 1;
        const step = roundStep(most / unit, height / 30) * unit, shapes = [];
        /** @param {number} value */
        const y = (value) => top + height * (1 - value / (most * 1.08));
        for (let value = 0; value <= most * 1.08; value += step) {
            shapes.push(this.label(format(kind, value), PLOT.left - 6, y(value) + 4, "end"),
                shape("path", { class: "grid", d: `M${PLOT.left} ${y(value)}H${this.right}` }));
        }
        return { y, shapes };
    }

    /**
     * Where several collections fall on one pixel, only the highest of their points is drawn.
     * @param {Point[]} points @param {(bytes: number) => number} y
     */
    trace(points, y) {
        /** @type {Map<number, Point[]>} */
        const columns = new Map();
        for (const point of pointsIn(points, this.shown)) {
            const x = Math.round(this.x(point[0])), column = columns.get(x) || [];
            column.push(point);
            columns.set(x, column);
        }
        return [...columns.values()]
            .flatMap((all) => (all.length > 4 ? all.sort((a, b) => a[1] - b[1]).slice(-1) : all))
            .map(([ms, bytes]) => [this.x(ms).toFixed(1), y(bytes).toFixed(1)]);
    }

    /** @param {(bytes: number) => number} y */
    limits(y) {
        return this.run.limits.flatMap(({ name, bytes }, i) => {
            const isNear = bytes <= this.heights.bytes, top = isNear ? y(bytes) : PLOT.top + 12;
            const text = `${name}: ${format("bytes", bytes)}${isNear ? "" : ", far above"}`;
            const outline = `M${PLOT.left} ${top}H${this.right}`;
            return [
                isNear && shape("path", { class: "limit", d: outline }),
                this.label(text, i ? this.right : PLOT.left + 4, top - 4, i ? "halo end" : "halo"),
            ];
        });
    }

    memory() {
        const { layers, lines, floor } = this.run, bottom = PLOT.top + PLOT.memory;
        const { y, shapes } = this.grid("bytes", PLOT.top, PLOT.memory, this.heights.bytes);
        const width = this.right - PLOT.left;
        const clip = shape("svg", {
            x: PLOT.left, width, height: bottom, viewBox: `${PLOT.left} 0 ${width} ${bottom}` });
        for (const { ink, points } of layers) {
            const trace = this.trace(points, y);
            if (!trace.length) continue;
            const closing = `V${bottom}H${trace[0][0]}z`;
            clip.append(this.area(`M${trace.join(" ")}${closing}`, ink));
        }
        for (const { ink, points } of [...lines, floor]) {
            const trace = this.trace(points, y);
            if (!trace.length) continue;
            clip.append(shape("path", { class: `line ${ink}`, d: `M${trace.join(" ")}` }));
            if (ink !== "floor" || trace.length > width / 20) continue;
            clip.append(...trace.map(([cx, cy]) => shape("circle", { class: ink, cx, cy, r: 3 })));
        }
        return [...shapes, clip, ...this.limits(y)];
    }

    pauses() {
        const pauses = pausesIn(this.run, this.shown), longest = longestOf(pauses);
        const { y, shapes } = this.grid("ms", this.pausesTop, PLOT.pauses, this.heights.ms);
        const outlines = Object.fromEntries(PAUSE_INKS.map((ink) => [ink, ""]));
        for (const pause of pauses) {
            const height = Math.min(Math.max(y(0) - y(pause.pause_ms), 1.5), PLOT.pauses);
            outlines[pauseKey(pause).ink] +=
                this.bar(pause.start_ms, pause.pause_ms, y(0) - height, height);
        }
        // The rare kinds are drawn last, so that the common ones do not hide them.
        const bars = Object.entries(outlines).sort((a, b) => b[1].length - a[1].length)
            .map(([ink, outline]) => outline && this.area(outline, ink));
        if (!longest) return shapes;
        const x = this.x(Math.max(longest.start_ms, this.shown.from));
        const what = longest.reason === "snapshot" ? "for a snapshot" : "longest pause";
        return [...shapes, ...bars, this.label(`${what}: ${format("ms", longest.pause_ms)}`,
            x, y(longest.pause_ms) - 5, x > this.right - 150 ? "halo end" : "halo")];
    }

    axis() {
        const { from, to } = this.shown, labels = [];
        const step = roundStep(to - from, (this.right - PLOT.left) / 64);
        const decimals = Math.max(0, Math.ceil(-Math.log10(step / 1000) - 1e-9));
        for (let tick = Math.ceil(from / step); tick * step <= to; tick++) {
            const x = this.x(tick * step), text = `${((tick * step) / 1000).toFixed(decimals)} s`;
            labels.push(this.label(text, x, this.axisTop + 16,
                x > this.right - 20 ? "end" : "middle"));
        }
        return this.run.isUntimed ? [] : labels;
    }

    markers() {
        const { from, to } = this.shown, labels = [];
        let free = PLOT.left, outline = "";
        for (const marker of this.run.markers) {
            if (marker.start_ms < from || marker.start_ms > to) continue;
            const x = Math.round(this.x(marker.start_ms)), name = marker.name.slice(0, 24);
            const end = x + name.length * 6.5, isNamed = x >= free && end < this.width;
            if (isNamed) labels.push(this.label(name, x + 4, 12));
            if (isNamed) free = end + 16;
            outline += isNamed ? `M${x} 2V${this.axisTop}` : `M${x} 16v6`;
        }
        return [shape("path", { class: "marker", d: outline }), ...labels];
    }

    lanes() {
        const keys = phaseKeys(this.run);
        return this.run.lanes.flatMap((lane, i) => {
            const top = this.lanesTop + i * PLOT.lane + 15;
            /** @param {Row[]} spans @param {string} ink */
            const bars = (spans, ink) => this.area(spans.map(
                (span) => this.bar(span.start_ms, span.duration_ms, top, 11)).join(""), ink);
            return [
                this.label(lane.title, PLOT.left, top - 4, "lane"),
                this.area(this.bar(this.shown.from, Infinity, top, 11), "free"),
                bars(lane.spans, lane.kind),
                ...keys.map(({ name, ink }) => bars(
                    lane.phases.filter((phase) => phase.name === name), ink)).reverse(),
            ];
        });
    }

    /** @returns {Child[]} */
    shapes() {
        return [...(this.hasMemory ? this.memory() : []),
            ...(this.run.pauses.length ? this.pauses() : []),
            ...this.axis(), ...this.markers(), ...this.lanes()];
    }
}
