// The explorer's frame: the header, and the choice of a view by the address's fragment.

/** @type {Record<string, {title: string, view: (visit: Visit) => Child[]}>} */
const VIEWS = {
    findings: { title: "Findings", view: findingsView },
    types: { title: "Types", view: (visit) => [el("section", {}, typesView(visit, {}))] },
    dominators: { title: "Dominators", view: dominatorsView },
    growth: { title: "Growth", view: growthView },
    threads: { title: "Threads", view: threadsView },
    loaders: { title: "Loaders", view: loadersView },
    waste: { title: "Waste",
        view: (visit) => [el("section", {}, listView(visit, "waste", {}, { key: "waste" }))] },
    sql: { title: "SQL", view: sqlView },
};
const MOST_KEPT_VISITS = 40;

/**
 * Going back shows the very elements that were left, so every list and branch keeps its place.
 * @type {Map<string, Visit>} by the key in the history's state
 */
const visits = new Map();
/** @type {Visit | null} */
let currentVisit = null;
const viewLinks = el("nav", { ariaLabel: "Views" });
const finder = searchBox("Type, glob or id ( / )");
const stage = el("main", { id: "explorer" });

/** @param {Visit} visit @param {string} title for the tab @param {Child[]} heading if it differs */
function setTitle(visit, title, ...heading) {
    visit.title = `${title} – ${SNAPSHOTS[visit.snapshot].name.replace(/.*\//, "")} – gcscope`;
    fill(/** @type {Element} */ (visit.element.querySelector("h1")),
        ...heading.length ? heading : [title]);
    if (visit === currentVisit) document.title = visit.title;
}

/** @param {URLSearchParams} address @returns {string | null} null for the view of a selector */
function viewOf(address) {
    if (["object", "select", "type", "route"].some((name) => address.has(name))) return null;
    const name = address.get("view") || (address.has("explore") ? "types" : "");
    return Object.keys(VIEWS).includes(name) ? name : "findings";
}

/** @param {string | null} text @returns {number | null} */
function snapshotNumber(text) {
    return text && SNAPSHOTS[Number(text)] ? Number(text) : null;
}

/**
 * @param {string} label @param {number} chosen
 * @param {((number: number) => void) | null} onChange null if the choice is fixed
 * @param {Snapshot[]} offered the first of the snapshots, or all
 */
function snapshotChoice(label, chosen, onChange, offered = SNAPSHOTS) {
    if (!onChange || offered.length === 1) {
        return el("span", {}, `${label} `, el("b", {}, SNAPSHOTS[chosen].description));
    }
    const choice = el("select", { name: label }, ...offered.map(({ description }, i) => (
        el("option", { selected: i === chosen }, description))));
    choice.onchange = () => onChange(choice.selectedIndex);
    return el("label", {}, `${label} `, choice);
}

/**
 * Ids and numbers belong to one snapshot, so only the views of a whole one can switch to another.
 * @param {Visit} visit
 */
function snapshotLine(visit) {
    const { address } = visit, view = viewOf(address);
    const since = snapshotNumber(address.get("since"));
    /** @param {Terms} terms */
    const go = (terms) => (location.hash = `${queryOf({ view, snapshot: visit.snapshot, since,
        query: address.get("query"), ...terms })}`);
    return el("p", "snapshots",
        snapshotChoice("Snapshot", visit.snapshot, view ? (snapshot) => go({ snapshot,
            since: since !== null && since < snapshot ? since : null }) : null),
        since !== null && snapshotChoice("compared with", since,
            view ? (earlier) => go({ since: earlier }) : null,
            SNAPSHOTS.slice(0, Math.max(visit.snapshot, since + 1))));
}

/** @returns {Visit} */
function newVisit() {
    const address = new URLSearchParams(location.hash.slice(1)), view = viewOf(address);
    const snapshot = snapshotNumber(address.get("snapshot")) ??
        SNAPSHOTS.findIndex((one) => one.is_first_shown);
    if (view === "growth" && snapshot > 0 && !address.has("since")) address.set("since", "0");
    const element = el("div"), alerts = el("div", "alerts");
    alerts.setAttribute("role", "alert");
    /** @type {Visit} */
    const visit = { address, snapshot, element, alerts, waiting: new Set(), unfinished: [],
        title: "", scroll: 0, focus: null };
    element.append(el("h1", { tabIndex: -1 }), snapshotLine(visit), alerts);
    if (view) setTitle(visit, VIEWS[view].title);
    element.append(el("div", {}, ...(view ? VIEWS[view].view : subjectView)(visit)));
    return visit;
}

/** @param {Visit} visit */
function drawViewLinks(visit) {
    const current = viewOf(visit.address);
    const names = Object.keys(VIEWS).filter((view) => !EMPTY_VIEWS.includes(view));
    fill(viewLinks, ...names.map((view) => Object.assign(linkTo(visit, { view }, VIEWS[view].title),
        { ariaCurrent: view === current ? "page" : null })), el("a", { href: "report" }, "Report"));
}

/** @param {Visit} visit */
function leave(visit) {
    visit.scroll = scrollY;
    visit.focus = document.activeElement;
    for (const controller of visit.waiting) controller.abort();
}

function route() {
    const previous = currentVisit;
    if (previous) leave(previous);
    if (!history.state) history.replaceState({ key: String(Math.random()) }, "");
    const { key } = history.state, kept = visits.get(key);
    const visit = (currentVisit = kept || newVisit());
    visits.delete(key);
    visits.set(key, visit);
    if (visits.size > MOST_KEPT_VISITS) visits.delete(visits.keys().next().value);

    fill(stage, visit.element);
    drawViewLinks(visit);
    document.title = visit.title;
    const wasChoosing = previous && previous.focus instanceof HTMLSelectElement && previous.focus;
    const focus = visit.element.contains(visit.focus) ? visit.focus
        : visit.element.querySelector(wasChoosing ? `select[name="${wasChoosing.name}"]` : "h1");
    if (previous && focus instanceof HTMLElement) focus.focus({ preventScroll: true });
    scrollTo(0, visit.scroll);

    // A view that was kept asks nothing else, and one whose question fails gets no alerts from it.
    ask(visit, "status", { since: visit.address.get("since") })
        .catch((error) => addAlerts(visit, [failureText(error)]));
    for (const again of visit.unfinished.splice(0)) again();
}

function startExplorer() {
    finder.onkeydown = ({ key }) => {
        const select = finder.value.trim();
        if (key === "Enter" && select && currentVisit) {
            location.hash = addressOf(currentVisit, { select });
        }
    };
    addEventListener("keydown", (event) => {
        if (event.key !== "/" || /** @type {Element} */ (event.target).matches("input, textarea")) {
            return;
        }
        finder.select();
        finder.focus();
        event.preventDefault();
    });
    document.body.classList.add("explorer");
    document.body.append(el("header", {}, viewLinks, finder, themeButton()), stage);
    history.scrollRestoration = "manual";
    addEventListener("popstate", route);
    route();
}

startExplorer();
