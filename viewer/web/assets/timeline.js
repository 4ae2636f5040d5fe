// The timeline: a run's plot, which zooms and tells what is under the pointer or the cursor.

const PRINTED_WIDTH = 720;
const SHORTEST_STRETCH = 0.001;
const TIMELINE_KEYS = "Left and right arrows step through the pauses, L goes to the longest, " +
    "+ and − zoom, and Escape shows all.";

/** @param {Row} pause */
function pauseLines(pause) {
    const words = [pause.number !== null && `collection ${pause.number}`, pause.generation,
        pause.name, pause.reason !== "snapshot" && pause.reason];
    return [`${format("ms", pause.pause_ms)} pause at ${format("time", pause.start_ms)}`,
        words.filter(Boolean).join(", ")];
}

/** @param {Run} run @param {Row} size of the heap in one collection */
function sizeLines(run, size) {
    return run.layers.filter(({ column }) => tellsOf(size, column)).map(({ name, column }) => (
        `${name}: ${format("bytes", size[`${column}_before`])} → ` +
        `${format("bytes", size[`${column}_after`])}`));
}

class Timeline {
    /**
     * @param {Run} run
     * @param {{length: number, heights: Heights}} [scales] shared with a run that it is compared
     *     with, until it is zoomed
     */
    constructor(run, scales) {
        this.run = run;
        this.scales = scales;
        const { from, to } = run.whole;
        this.whole = { from, to: Math.max(to, from + (scales ? scales.length : 0)) };
        this.shown = this.whole;
        /** What the keys step through, in order of time. */
        this.stops = run.pauses.length ? run.pauses : run.sizes;
        /** @type {Row | undefined} */
        this.cursor = undefined;
        this.isPrinting = false;

        this.drawing = shape("svg", { "aria-hidden": "true" });
        this.selection = shape("rect", { class: "selection", height: "100%" });
        this.frame = el("div", { className: "timeline", tabIndex: 0 }, this.drawing);
        this.frame.setAttribute("role", "application");
        this.frame.setAttribute("aria-label", `Timeline. ${TIMELINE_KEYS}`);
        this.readout = el("p", "readout");
        this.readout.setAttribute("aria-live", "polite");
        this.range = el("span", "range");
        this.reset = el("button", { onclick: () => this.showAll() }, "Show all");
        this.plot = this.draw();
        this.listen();
    }

    /** @param {Stretch} stretch which is moved and cut to lie within the run */
    zoom({ from, to }) {
        const whole = this.whole, length = Math.max(to - from, SHORTEST_STRETCH);
        const start = Math.max(Math.min(from, whole.to - length), whole.from);
        this.shown = length >= whole.to - whole.from ? whole : { from: start, to: start + length };
        this.draw();
    }

    showAll() {
        this.zoom(this.whole);
        this.frame.focus({ preventScroll: true }); // the button that had the focus is now hidden
    }

    /** @param {number} factor by which the stretch around the cursor gets longer */
    zoomBy(factor) {
        const { from, to } = this.shown, half = ((to - from) * factor) / 2;
        const middle = this.cursor ? this.cursor.start_ms : (from + to) / 2;
        this.zoom({ from: middle - half, to: middle + half });
    }

    /** @param {Row | undefined} stop */
    goTo(stop) {
        if (!stop) return;
        this.cursor = stop;
        const size = this.run.sizes.find((row) => row.number === stop.number);
        this.readout.textContent = [
            ...("pause_ms" in stop ? pauseLines(stop)
                : [`collection ${stop.number} at ${format("time", stop.start_ms)}`]),
            ...(size ? sizeLines(this.run, size) : [])].filter(Boolean).join("; ");
        if (stop.start_ms < this.shown.from || stop.start_ms > this.shown.to) this.zoomBy(1);
        else this.draw();
    }

    /** @param {number} count of stops to go on by, or back if it is negative */
    step(count) {
        const { stops, cursor, shown } = this;
        const next = cursor ? stops.indexOf(cursor) + count
            : stops.findIndex((stop) => stop.start_ms >= shown.from);
        this.goTo(stops[Math.min(Math.max(next, 0), stops.length - 1)]);
    }

    /** @param {KeyboardEvent} event */
    press(event) {
        const leap = Math.ceil(pausesIn(this.run, this.shown).length / 10) || 10;
        /** @type {Record<string, () => void>} */
        const actions = {
            arrowleft: () => this.step(event.shiftKey ? -leap : -1),
            arrowright: () => this.step(event.shiftKey ? leap : 1),
            home: () => this.goTo(this.stops[0]),
            end: () => this.goTo(this.stops[this.stops.length - 1]),
            l: () => this.goTo(longestOf(pausesIn(this.run, this.shown))),
            "+": () => this.zoomBy(0.5),
            "=": () => this.zoomBy(0.5),
            "-": () => this.zoomBy(2),
            escape: () => this.showAll(),
        };
        const action = actions[event.key.toLowerCase()];
        if (!action || event.ctrlKey || event.altKey || event.metaKey) return;
        event.preventDefault();
        action();
    }

    /** @param {MouseEvent} event @returns {[number, number]} in the plot's own units */
    placeOf(event) {
        const box = this.drawing.getBoundingClientRect(), scale = this.plot.width / box.width;
        return [(event.clientX - box.left) * scale, (event.clientY - box.top) * scale];
    }

    listen() {
        const { frame, selection } = this;
        /** @type {number | null} */
        let anchor = null;
        /** @param {MouseEvent} event @param {number} start */
        const dragged = (event, start) => [start, this.placeOf(event)[0]].sort((a, b) => a - b);
        const endDrag = () => {
            anchor = null;
            selection.setAttribute("width", "0");
        };
        frame.onpointerdown = (event) => {
            anchor = this.placeOf(event)[0];
            frame.setPointerCapture(event.pointerId);
        };
        frame.onpointermove = (event) => {
            if (anchor === null) return;
            const [left, right] = dragged(event, anchor);
            selection.setAttribute("x", `${left}`);
            selection.setAttribute("width", `${right - left}`);
        };
        frame.onpointerup = (event) => {
            if (anchor === null) return;
            const [left, right] = dragged(event, anchor);
            endDrag();
            if (right - left <= 4) this.goTo(this.nearest(this.stops, left, "pause_ms", 12));
            else this.zoom({ from: this.plot.timeAt(left), to: this.plot.timeAt(right) });
        };
        frame.onpointercancel = endDrag;
        frame.ondblclick = () => this.showAll();
        frame.onkeydown = (event) => this.press(event);
        addTooltip(frame, (event) => this.describe(...this.placeOf(event)));
        new ResizeObserver(() => {
            if (frame.clientWidth !== this.plot.width) requestAnimationFrame(() => this.draw());
        }).observe(frame);
        for (const type of ["beforeprint", "afterprint"]) {
            addEventListener(type, () => {
                this.isPrinting = type === "beforeprint";
                this.draw();
            });
        }
    }

    /**
     * The longest of the rows that come within some pixels of x.
     * @param {Row[]} rows @param {number} x @param {string} length the column that has it
     * @param {number} [reach]
     * @returns {Row | undefined}
     */
    nearest(rows, x, length, reach = 4) {
        return rows.filter((row) => this.plot.x(row.start_ms) - reach < x &&
            x < this.plot.x(row.start_ms + (row[length] || 0)) + reach)
            .sort((a, b) => b[length] - a[length])[0];
    }

    /** @param {Lane} lane @param {number} x */
    describeLane(lane, x) {
        const span = this.nearest(lane.spans, x, "duration_ms");
        const phase = this.nearest(lane.phases, x, "duration_ms", 1);
        return !span ? [] : [
            [span.number !== null && `collection ${span.number}`, span.name,
                `at ${format("time", span.start_ms)}`].filter(Boolean).join(", "),
            span.duration_ms ? `took ${format("ms", span.duration_ms)}` : "",
            phase ? `${phase.name}: ${format("ms", phase.duration_ms)}` : ""];
    }

    /** @param {number} x @param {number} y */
    describe(x, y) {
        const { run, plot } = this, lane = run.lanes[Math.floor((y - plot.lanesTop) / PLOT.lane)];
        if (lane) return this.describeLane(lane, x);
        if (y >= plot.pausesTop - PLOT.gap / 2) {
            const pause = this.nearest(run.pauses, x, "pause_ms");
            return pause ? pauseLines(pause) : [];
        }
        const marker = this.nearest(run.markers, x, "duration_ms");
        if (marker) return [marker.name, format("time", marker.start_ms)];
        if (!run.sizes.length) return [];
        /** @param {Row} row */
        const distance = (row) => Math.abs(plot.x(row.start_ms) - x);
        const size = run.sizes.reduce((a, b) => (distance(b) < distance(a) ? b : a));
        return [`collection ${size.number} at ${format("time", size.start_ms)}`,
            ...sizeLines(run, size)];
    }

    /** @returns {Plot} */
    draw() {
        const { run, shown, cursor } = this, isWhole = shown === this.whole;
        const width = (!this.isPrinting && this.frame.clientWidth) || PRINTED_WIDTH;
        const heights = isWhole && this.scales ? this.scales.heights : heightsOf(run, shown);
        const plot = (this.plot = new Plot(run, shown, heights, width));
        const x = cursor ? plot.x(cursor.start_ms) : 0;
        this.drawing.setAttribute("viewBox", `0 0 ${width} ${plot.height}`);
        fill(this.drawing, ...plot.shapes(), this.selection, x >= PLOT.left && x <= plot.right &&
            shape("path", { class: "cursor", d: `M${x} ${PLOT.top}V${plot.height}` }));
        this.reset.hidden = isWhole;
        this.range.classList.toggle("hint", isWhole);
        this.range.textContent = isWhole ? "Drag across the chart to zoom."
            : `${format("time", shown.from)} to ${format("time", shown.to)}`;
        return plot;
    }

    view() {
        const { layers, lines, floor, pauses, notes } = this.run;
        const pauseKeys = PAUSE_INKS.flatMap(
            (ink) => pauses.map(pauseKey).filter((key) => key.ink === ink));
        /** @param {string} title @param {Key[]} keys */
        const keyed = (title, keys) => keys.length > 0 &&
            el("div", "keys", el("b", {}, title), legend(keys));
        return el("div", "run",
            el("div", "tools",
                keyed("Memory", [...layers, ...lines, ...(floor.points.length ? [floor] : [])]),
                keyed("Pauses", pauseKeys), this.range, this.reset),
            this.frame,
            keyed("Concurrent phases", phaseKeys(this.run)),
            this.readout, el("p", "notes keys-hint", TIMELINE_KEYS), notesView(notes));
    }
}
