// What every part of the page uses. Text only ever enters the document as text nodes.
"use strict";

/** @typedef {{name: string, heading: string, kind: string, hidden: boolean}} Column */
/**
 * @typedef {object} Table
 * @property {Column[]} columns
 * @property {any[][]} cells
 * @property {string[]} notes
 * @property {boolean} cut
 * @property {number} total  of a table that was cut; 0 if unknown
 */
/**
 * @typedef {object} Page
 * @property {string[]} warnings
 * @property {Record<string, string>} texts
 * @property {Record<string, Table>} tables
 * @property {Record<string, string>} pictures
 * @property {Record<string, Page>} [pages]  about other files, such as a baseline
 */
/** @typedef {Record<string, any>} Row */
/** @typedef {Node | string | false | null | undefined} Child */

const SERVED = document.documentElement.hasAttribute("data-served");

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]> | string} [properties] or else its classes
 * @param {Child[]} children
 */
function el(tag, properties = {}, ...children) {
    const element = document.createElement(tag);
    Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
    fill(element, ...children);
    return element;
}

/** @param {Element} element @param {Child[]} children */
function fill(element, ...children) {
    element.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
}

/** @param {Table | undefined} table @returns {Row[]} */
function rowsOf(table) {
    if (!table) return [];
    return table.cells.map((cells) => {
        /** @type {Row} */
        const row = {};
        table.columns.forEach((column, i) => (row[column.name] = cells[i]));
        return row;
    });
}

/**
 * Rounds an exact tie, such as 156.25, to the even digit, as the commands do. toFixed rounds it up.
 * @param {number} value @param {number} decimals
 */
function fixed(value, decimals) {
    const isTie = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1, scale = 10 ** decimals;
    const even = Math.sign(value) * 2 * Math.round(Math.abs(value) * scale / 2) / scale;
    return (isTie ? even : value).toFixed(decimals);
}

/** @param {number} value */
function threeDigits(value) {
    return fixed(value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

/**
 * As table/format.c has them.
 * @type {Record<string, (value: number) => string>}
 */
const FORMATS = {
    count: (count) => Math.round(count).toLocaleString("en-US"),
    bytes(bytes) {
        let unit = 0;
        for (; Math.abs(bytes) >= 1023.95 && unit < 5; unit++) bytes /= 1024;
        return `${fixed(bytes, unit ? 1 : 0)} ${["B", "KB", "MB", "GB", "TB", "PB"][unit]}`;
    },
    ms(ms) {
        if (ms === 0) return "0 ms";
        if (ms < 0.9995) return `${threeDigits(ms * 1000)} µs`;
        return ms < 999.5 ? `${threeDigits(ms)} ms` : `${threeDigits(ms / 1000)} s`;
    },
    time: (ms) => `${fixed(ms / 1000, 3)} s`,
    share: (share) => (share > 0 && share < 0.0005 ? "<0.1%" : `${fixed(share * 100, 1)}%`),
    flag: (flag) => (flag ? "yes" : "no"),
};

/** @param {string} kind @param {any} value */
function format(kind, value) {
    if (value === null || value === undefined) return "–";
    return typeof value !== "string" && kind in FORMATS ? FORMATS[kind](value) : String(value);
}

/**
 * Drops namespaces, for where there is little room.
 * @param {string} name
 */
function shortName(name) {
    return name.replace(/\b(?:\w+(?:\.|::))+(?=[A-Za-z_])/g, "");
}

/**
 * A name in a legend, and the colour of page.css that stands for it.
 * @typedef {{name: string, ink: string}} Key
 */

/**
 * A space is drawn in the colour of its role. If its name is short, the role says more.
 * @param {string} name @param {string} role
 * @returns {Key}
 */
function spaceKey(name, role) {
    const isCryptic = (role === "large" || role === "pinned") && name.length <= 3;
    return { name: isCryptic ? `${role} objects` : name, ink: role };
}

/** @param {Row} row about one or more pauses @returns {Key} */
function pauseKey(row) {
    return { name: row.generation || "other pauses", ink: row.role || "other" };
}

/** @param {Key[]} keys */
function legend(keys) {
    const distinct = new Map(keys.map((key) => [key.name, key.ink]));
    return el("div", "legend", ...[...distinct].map(([name, ink]) => {
        const swatch = el("i", ink);
        swatch.style.background = `var(--${ink})`;
        return el("span", {}, swatch, name);
    }));
}

/** @param {string} title @param {Child[]} children */
function panel(title, ...children) {
    return el("section", {}, el("h2", {}, title), ...children);
}

/** @param {string} purpose */
function searchBox(purpose) {
    return el("input", { type: "search", placeholder: purpose, ariaLabel: purpose });
}

/** @param {string[]} notes */
function notesView(notes) {
    return el("div", "notes", ...notes.map((note) => el("p", {}, ...sentence(note))));
}

/** @param {string | undefined} svg as Graphviz drew it */
function pictureView(svg) {
    if (!svg) return null;
    const drawing = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
    // A wide picture scrolls, rather than shrink until it cannot be read.
    drawing.style.minWidth = `calc(${drawing.getAttribute("width")} * 0.6)`;
    return el("div", "picture", drawing);
}

/**
 * @param {HTMLElement} element
 * @param {(event: MouseEvent) => string[]} describe gives the lines to show at the pointer
 */
function addTooltip(element, describe) {
    const tip = el("div", { className: "tooltip", hidden: true });
    document.body.append(tip);
    element.addEventListener("mouseleave", () => (tip.hidden = true));
    element.addEventListener("mousemove", (event) => {
        const lines = describe(event);
        fill(tip, ...lines.map((line) => el("div", {}, line)));
        tip.hidden = lines.length === 0;
        tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
        tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 8)}px`;
    });
}

function themeButton() {
    const button = el("button", { id: "theme" });
    /** @param {boolean} dark */
    function choose(dark) {
        document.documentElement.classList.toggle("dark", dark);
        button.textContent = dark ? "Light" : "Dark";
        button.onclick = () => choose(!dark);
    }
    const preference = matchMedia("(prefers-color-scheme: dark)");
    preference.onchange = () => choose(preference.matches);
    choose(preference.matches);
    return button;
}

/** @returns {Page} what the document carries in itself */
function embeddedPage() {
    return JSON.parse(/** @type {HTMLScriptElement} */ (document.getElementById("data")).text);
}
