// The fragment of the address says what is open, so that links, tabs and the back button all work.

/**
 * @typedef {object} Snapshot
 * @property {string} name
 * @property {string} description
 * @property {boolean} is_first_shown
 * @property {boolean} keeps_ids  an object has the same id in other snapshots of its process
 * @property {number | null} sql_id  in a file that has several snapshots
 */

const SNAPSHOTS = /** @type {Snapshot[]} */ (rowsOf(embeddedPage().tables.snapshots));
/** The views that would have nothing to show, for any of the snapshots. */
const EMPTY_VIEWS = embeddedPage().texts.empty_views.split(" ");

/** @param {Visit} visit @param {Terms} terms */
function addressOf(visit, terms) {
    return `#${queryOf({ ...terms, snapshot: SNAPSHOTS.length > 1 ? visit.snapshot : null })}`;
}

/** @param {Visit} visit @param {Terms} terms @param {Child[]} children */
function linkTo(visit, terms, ...children) {
    return el("a", { href: addressOf(visit, terms) }, ...children);
}

/** @param {Visit} visit @param {string} id */
function idLink(visit, id) {
    return Object.assign(linkTo(visit, { object: id }, id), { className: "id" });
}

/**
 * Writes a list's place into the address, without a new step in the history.
 * @param {Visit} visit @param {Terms} terms an empty one is removed
 */
function remember(visit, terms) {
    for (const [name, value] of Object.entries(terms)) {
        if (value) visit.address.set(name, String(value));
        else visit.address.delete(name);
    }
    if (visit.element.isConnected) history.replaceState(history.state, "", `#${visit.address}`);
}

/**
 * The parameters of the address that say which objects a view is about.
 * @param {Visit} visit @returns {Terms}
 */
function subjectTerms({ address }) {
    return { select: address.get("object") || address.get("select"), type: address.get("type"),
        route: address.get("route") };
}
