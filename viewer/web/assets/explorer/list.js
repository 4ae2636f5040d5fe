// A list that the server pages, sorts and filters.

const PAGE_ROWS = 50;
const MOST_ROWS = 2000; // in one answer
const PAST_THE_END = 2 ** 32 - 1; // an offset that gives the last rows
const TYPING_PAUSE_MS = 150;

/**
 * @typedef {object} ListOptions
 * @property {string} [key] under which the address keeps the list's place; without one, it does not
 * @property {string} [sort] the first order: a column, after a "-" if it descends
 * @property {number} [rows] on a page
 * @property {string} [none] what an empty list says
 * @property {string} [filterBy] what the filter is said to match
 */

class PagedList {
    /**
     * @param {Visit} visit @param {string} name @param {Terms} terms
     * @param {ListOptions & GridOptions} options
     */
    constructor(visit, name, terms, options = {}) {
        this.visit = visit;
        this.name = name;
        this.terms = terms;
        this.options = options;
        /** @param {string} part */
        const kept = (part) => (options.key && visit.address.get(`${options.key}.${part}`)) || "";
        this.pageRows = options.rows || PAGE_ROWS;
        this.place = { offset: Number(kept("offset")) || 0, filter: kept("filter"),
            limit: Math.min(Number(kept("limit")) || this.pageRows, MOST_ROWS),
            sort: kept("sort") || options.sort || "" };

        this.shownRows = 0;
        this.asker = new Asker(visit);
        this.search = searchBox(options.filterBy || "Filter");
        this.search.value = this.place.filter;
        this.search.hidden = !this.place.filter;
        let typing = 0;
        this.search.oninput = () => {
            clearTimeout(typing);
            typing = setTimeout(() => this.go({ filter: this.search.value.trim(), offset: 0,
                limit: this.pageRows }), TYPING_PAUSE_MS);
        };
        this.content = el("div");
        this.element = el("div", `list ${name}`, el("div", "list-tools", this.search,
            this.asker.status), this.content);
        this.go({});
    }

    /** @param {Partial<PagedList["place"]>} change */
    go(change) {
        const place = { ...this.place, ...change };
        this.asker.ask(this.name, { ...this.terms, ...place }, (page) => {
            this.place = { ...place, offset: Number(page.texts.offset) };
            this.keepPlace();
            this.draw(page, change.limit !== undefined && change.offset === undefined);
        }, () => fill(this.content));
    }

    keepPlace() {
        const { key, sort } = this.options, place = this.place;
        if (!key) return;
        remember(this.visit, { [`${key}.offset`]: place.offset, [`${key}.filter`]: place.filter,
            [`${key}.limit`]: place.limit === this.pageRows ? null : place.limit,
            [`${key}.sort`]: place.sort === sort ? null : place.sort });
    }

    /** @param {Column} column @param {Row[]} rows */
    heading(column, rows) {
        const { sortsBy } = this.options;
        const by = sortsBy ? sortsBy(column, rows) : column.name;
        if (!by) return el("th", cellClass(column), column.heading);
        const now = this.place.sort;
        const ascendsFirst = column.kind === "text" || column.kind === "id";
        const sort = now === by || (now !== `-${by}` && !ascendsFirst) ? `-${by}` : by;
        const heading = el("th", column.kind, el("button",
            { name: `sort ${by}`, onclick: () => this.go({ sort, offset: 0 }) }, column.heading));
        if (now === by || now === `-${by}`) {
            heading.setAttribute("aria-sort", now === by ? "ascending" : "descending");
        }
        return heading;
    }

    /** @param {number} total @param {number} next the offset of the row after the last one shown */
    pager(total, next) {
        const { offset, limit } = this.place, rows = this.pageRows;
        /** @param {string} name @param {boolean} isUseful @param {{}} change */
        const button = (name, isUseful, change) => el("button", { name,
            ariaDisabled: String(!isUseful), onclick: () => isUseful && this.go(change) }, name);
        const jump = el("input", { name: "row", inputMode: "numeric", placeholder: "Go to row",
            ariaLabel: "Go to row" });
        jump.onchange = () => {
            const row = Number(jump.value.replace(/[,_\s]/g, ""));
            if (row >= 1) this.go({ offset: Math.min(Math.floor(row), total) - 1, limit: rows });
        };
        return el("div", "pager",
            button("More", next < total && limit < MOST_ROWS,
                { limit: Math.min(limit + 2 * rows, MOST_ROWS) }),
            el("span", "range", `${format("count", offset + 1)} to ${format("count", next)} of ` +
                format("count", total)),
            button("First", offset > 0, { offset: 0, limit: rows }),
            button("Previous", offset > 0, { offset: Math.max(offset - rows, 0), limit: rows }),
            button("Next", next < total, { offset: next, limit: rows }),
            button("Last", next < total, { offset: PAST_THE_END, limit: rows }),
            jump);
    }

    /** @param {Page} page @param {boolean} isMore whether it only adds to the rows shown */
    draw(page, isMore) {
        const table = page.tables.rows, total = Number(page.texts.total);
        const focused = this.content.contains(document.activeElement) && document.activeElement;
        const scroll = scrollY, oldCount = this.shownRows;
        this.shownRows = table ? table.cells.length : 0;
        const isPaged = this.place.offset > 0 || total > this.pageRows;
        this.search.hidden = this.search.hidden && total <= 10;
        fill(this.content,
            table ? gridView(this.visit, table, this.options, this.heading.bind(this))
                : el("p", "notes", this.place.filter ? "No row matches."
                    : this.options.none || "None."),
            isPaged && this.pager(total, Number(page.texts.next)),
            remarksView(page));

        // After "More", the page stays where it was, and the first new row takes the focus.
        const body = this.content.querySelector("tbody");
        const firstNewLine = isMore && body && ownLines(body)[oldCount];
        const firstNew = firstNewLine && (firstNewLine.querySelector("a") ||
            controlsOf(firstNewLine)[0]);
        const name = CSS.escape((focused && focused.getAttribute("name")) || "");
        const target = firstNew || this.content.querySelector(`[name="${name}"]`);
        if (focused && target instanceof HTMLElement) target.focus({ preventScroll: isMore });
        if (isMore) scrollTo(scrollX, scroll);
    }
}

/**
 * @param {Visit} visit @param {string} name @param {Terms} terms
 * @param {ListOptions & GridOptions} [options]
 */
function listView(visit, name, terms, options) {
    return new PagedList(visit, name, terms, options).element;
}
