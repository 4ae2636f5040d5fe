// Questions to the server, and what a place shows while it waits for one.

/** @typedef {Record<string, string | number | null | undefined>} Terms */

/**
 * One view, as the browser's history has it.
 * @typedef {object} Visit
 * @property {URLSearchParams} address  the fragment, which its lists keep up to date
 * @property {number} snapshot
 * @property {HTMLElement} element
 * @property {HTMLElement} alerts
 * @property {Set<AbortController>} waiting  its questions that are under way
 * @property {(() => void)[]} unfinished  what to ask again if the user comes back
 * @property {string} title
 * @property {number} scroll
 * @property {Element | null} focus
 */

const PATIENCE_MS = 200; // before an answer counts as slow

/** @param {Terms} terms */
function queryOf(terms) {
    return new URLSearchParams(Object.entries(terms).flatMap(([name, value]) => (
        value === null || value === undefined || value === "" ? [] : [[name, String(value)]])));
}

/** @param {Table | undefined} table with the column "text" @returns {string[]} */
function textsOf(table) {
    return rowsOf(table).map((row) => row.text);
}

/** @param {Visit} visit @param {string[]} texts */
function addAlerts(visit, texts) {
    const shown = [...visit.alerts.children].map((alert) => alert.textContent);
    for (const text of new Set(texts)) {
        if (!shown.includes(text)) visit.alerts.append(el("p", "warning", text));
    }
}

/**
 * The server works on a long list for a moment at a time, so this asks until the answer is whole.
 * @param {Visit} visit @param {string} name @param {Terms} terms
 * @param {AbortSignal} [signal] @param {(share: number) => void} [onProgress]
 * @returns {Promise<Page>}
 */
async function ask(visit, name, terms, signal, onProgress) {
    for (;;) {
        const query = queryOf({ snapshot: visit.snapshot, ...terms });
        const response = await fetch(`${name}?${query}`, { signal });
        if (!response.ok) throw new Error(await response.text());
        /** @type {Page} */
        const page = await response.json();
        addAlerts(visit, [...textsOf(page.tables.alerts), ...textsOf(page.tables.earlier_alerts)]);
        if (!("progress" in page.texts)) return page;
        if (onProgress) onProgress(Number(page.texts.progress));
    }
}

/** @param {Error} error */
function failureText(error) {
    return error instanceof TypeError ? "gcscope view is no longer running."
        : error.message.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));
}

/** Asks for one place of a view. A later question takes the place of an earlier one. */
class Asker {
    /** @param {Visit} visit */
    constructor(visit) {
        this.visit = visit;
        this.status = el("div", "status");
        this.status.setAttribute("role", "status");
        /** @type {AbortController | null} */
        this.current = null;
    }

    /**
     * @param {string} name @param {Terms} terms
     * @param {(page: Page) => void} show @param {() => void} [clear] is called after a failure
     */
    async ask(name, terms, show, clear) {
        if (this.current) this.current.abort();
        const controller = (this.current = new AbortController());
        const bar = el("progress", { ariaLabel: "Progress" }), seconds = el("span");
        const stop = el("button", {}, "Stop");
        const start = performance.now();
        let isStopped = false;
        stop.onclick = () => {
            isStopped = true;
            controller.abort();
        };
        const clock = setInterval(() => {
            seconds.textContent = `Working, ${Math.round((performance.now() - start) / 1000)} s`;
            if (!bar.parentNode) fill(this.status, bar, seconds, stop);
        }, PATIENCE_MS);

        fill(this.status);
        this.status.setAttribute("aria-busy", "true");
        this.visit.waiting.add(controller);
        /** @type {Page | Error} */
        const answer = await ask(this.visit, name, terms, controller.signal,
            (share) => (bar.value = share)).catch((error) => error);
        clearInterval(clock);
        this.visit.waiting.delete(controller);
        if (this.current !== controller) return;

        this.status.removeAttribute("aria-busy");
        const again = () => this.ask(name, terms, show, clear);
        fill(this.status);
        if (!(answer instanceof Error)) {
            show(answer);
        } else if (isStopped) {
            fill(this.status, "Stopped.", el("button", { onclick: again }, "Go on"));
        } else if (controller.signal.aborted) {
            this.visit.unfinished.push(again);
        } else {
            if (clear) clear();
            fill(this.status, el("p", "failure", ...sentence(failureText(answer))));
        }
    }
}

/**
 * A place that shows one answer.
 * @param {Visit} visit @param {string} name @param {Terms} terms
 * @param {(page: Page) => Child[]} view
 */
function answerView(visit, name, terms, view) {
    const asker = new Asker(visit), content = el("div");
    asker.ask(name, terms, (page) => fill(content, ...view(page)));
    return el("div", name, asker.status, content);
}

/**
 * Notes about the command line's paging and folding are left out: the page has controls for those.
 * @param {Page} page
 */
function remarksView(page) {
    const notes = textsOf(page.tables.notes)
        .filter((note) => !/--limit|--offset|--raw shows every step/.test(note));
    return el("div", "notes",
        ...[...page.warnings, ...notes].map((note) => el("p", {}, ...sentence(note))));
}
