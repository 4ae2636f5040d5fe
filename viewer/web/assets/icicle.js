// A tree of sizes, with each part drawn under its whole: the flame graph and the dominator chart.
// The whole chart is one stop for the Tab key, and the arrows move inside it.

const ICICLE_ROW = 22;
const THINNEST_SHARE = 0.002;
const MOST_THIN_BARS = 600; // that a search adds
const ARROW_KEYS = ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"];

class Icicle {
    /**
     * @param {Table} table with the rows of a Part
     * @param {string} [qualifier] for every size, as "about"
     */
    constructor(table, qualifier) {
        this.table = table;
        this.qualifier = qualifier ? `${qualifier} ` : "";
        this.parts = partsOf(rowsOf(table));
        this.top = this.parts[0];
        /** The part that is drawn at full width. */
        this.zoomed = this.top;
        this.found = findParts(this.parts, "");
        /** @type {Map<Part, HTMLButtonElement>} */
        this.bars = new Map();

        this.chart = el("div", "icicle");
        this.search = searchBox("Search");
        this.matches = el("span", "matches");
        this.matches.setAttribute("aria-live", "polite");
        this.next = el("button", { onclick: () => this.showMatch(1) }, "Next");
        this.reset = el("button", { onclick: () => this.choose(this.top) }, "Show all");
        this.chosen = el("span", "range");
        this.listen();
        this.find("");
    }

    /** @param {number} bytes */
    size(bytes) {
        return this.qualifier + format("bytes", bytes);
    }

    /** @param {Part} part @returns {string[]} */
    describe({ row }) {
        return [partTitle(row, row.name),
            `${this.size(row.bytes)}, ${format("share", row.bytes / this.top.row.bytes)}`];
    }

    /** @param {EventTarget | null} bar */
    partOf(bar) {
        return [...this.bars].find((entry) => entry[1] === bar)?.[0];
    }

    listen() {
        const { chart, search } = this;
        search.oninput = () => this.find(search.value);
        search.onkeydown = (event) => {
            if (event.key === "Enter") this.showMatch(event.shiftKey ? -1 : 1);
        };
        chart.onclick = ({ target }) => this.choose(this.partOf(target));
        chart.onkeydown = (event) => this.press(event);
        addTooltip(chart, ({ target }) => {
            const part = this.partOf(target);
            return part ? this.describe(part) : [];
        });
    }

    /** @param {KeyboardEvent} event */
    press(event) {
        const part = this.partOf(event.target);
        if (!part || !["Escape", ...ARROW_KEYS].includes(event.key) || event.altKey) return;
        event.preventDefault();
        if (event.key === "Escape") return this.choose(this.top);
        const drawn = [...this.bars.keys()];
        const level = drawn.filter((other) => other.depth === part.depth);
        const next = {
            ArrowUp: part.parent,
            ArrowDown: drawn.find((other) => other.parent === part),
            ArrowLeft: level[level.indexOf(part) - 1],
            ArrowRight: level[level.indexOf(part) + 1],
        }[event.key];
        if (next) this.focus(next);
    }

    /** @param {Part} part which is drawn */
    focus(part) {
        for (const [other, bar] of this.bars) bar.tabIndex = other === part ? 0 : -1;
        this.bars.get(part)?.focus();
        this.tell(part);
    }

    /** @param {Part} part */
    tell(part) {
        const isTop = part === this.top;
        this.chosen.classList.toggle("hint", isTop);
        fill(this.chosen,
            ...(isTop ? ["Click a bar to zoom."] : breakable(this.describe(part).join(": "))),
            SERVED && part.row.id && objectLink(part.row.id));
    }

    /** @param {Part | undefined} part */
    choose(part) {
        if (!part) return;
        this.draw(part);
        this.focus(part);
    }

    /** @param {string} text */
    find(text) {
        this.search.value = text;
        this.found = findParts(this.parts, text);
        this.next.hidden = this.found.matches.length === 0;
        this.draw(this.zoomed);
    }

    /** @param {number} step 1 to zoom to the next match, and -1 to the one before */
    showMatch(step) {
        const { matches } = this.found, now = matches.indexOf(this.zoomed);
        if (!matches.length) return;
        this.draw(matches[now < 0 ? 0 : (now + step + matches.length) % matches.length]);
        this.bars.get(this.zoomed)?.scrollIntoView({ block: "nearest" });
    }

    countMatches() {
        const { matches, bytes } = this.found, position = matches.indexOf(this.zoomed) + 1;
        if (!this.search.value.trim()) return "";
        if (!matches.length) return "No match";
        const count = `${format("count", matches.length)} match${matches.length > 1 ? "es" : ""}`;
        return `${position ? `${position} of ` : ""}${count}, with ${this.size(bytes)}` +
            `${this.table.cut ? " or more" : ""} (${format("share", bytes / this.top.row.bytes)})`;
    }

    /** @param {Part} part @param {number} left @param {number} width as shares of the chart's */
    addBar(part, left, width) {
        const { row } = part, { matching } = this.found;
        const tint = row.is_type || this.search.value.trim() ? "" : tintOf(row.name);
        const bar = el("button", { className: matching.has(part) ? "match" : tint, tabIndex: -1 },
            width > 0.015 && partTitle(row, barName(row)),
            width > 0.08 && el("small", {}, this.size(row.bytes)));
        bar.setAttribute("aria-label", this.describe(part).join(": "));
        const top = `${part.depth * ICICLE_ROW}px`;
        Object.assign(bar.style, { top, left: `${left * 100}%`, width: `${width * 100}%` });
        this.bars.set(part, bar);
    }

    /**
     * A bar that is too thin to see is left out, unless it leads to a match.
     * @param {Part} zoomed
     */
    draw(zoomed) {
        this.zoomed = zoomed;
        this.bars.clear();
        for (let above = zoomed.parent; above; above = above.parent) this.addBar(above, 0, 1);
        const waiting = [{ part: zoomed, left: 0 }];
        let thinBars = 0, deepest = 0;
        for (const { part, left } of waiting) {
            const width = part.row.bytes / zoomed.row.bytes;
            if (width < THINNEST_SHARE &&
                !(this.found.leading.has(part) && thinBars++ < MOST_THIN_BARS)) continue;
            this.addBar(part, left, width);
            deepest = part.depth;
            let edge = left;
            for (const child of part.children) {
                waiting.push({ part: child, left: edge });
                edge += child.row.bytes / zoomed.row.bytes;
            }
        }
        for (const [part, bar] of this.bars) bar.tabIndex = part === zoomed ? 0 : -1;
        fill(this.chart, ...this.bars.values());
        this.chart.style.height = `${(deepest + 1) * ICICLE_ROW}px`;
        this.reset.hidden = zoomed === this.top;
        this.matches.textContent = this.countMatches();
        this.tell(zoomed);
    }

    view() {
        return el("div", {},
            el("div", "tools", this.search, this.next, this.matches, this.chosen, this.reset),
            el("div", "scroll tall", this.chart), notesView(this.table.notes));
    }
}
