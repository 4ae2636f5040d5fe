// The dominator tree. It is one stop for Tab; arrows move and open, and Enter inspects an object.

const BRANCH_ROWS = 25;

/** @param {Visit} visit @param {Row} row */
function branchLine(visit, row) {
    const link = Object.assign(idLink(visit, row.id), { tabIndex: -1 });
    const list = row.is_head && `linked list${row.linked_by ? ` by ${row.linked_by}` : ""}`;
    return el("div", "line",
        el("span", "size", format("bytes", row.retained_bytes)),
        cellView({ name: "", heading: "", kind: "share", hidden: false }, row.share),
        el("span", "twist"),
        row.via && el("span", "via", row.via),
        el("span", "name", row.type, row.defined_at && ` at ${row.defined_at}`),
        list && el("span", "tag", list),
        row.held_only_by && el("span", "tag", `held only by: ${row.held_only_by}`),
        link);
}

/** @param {number} depth @param {Child[]} children */
function treeItem(depth, ...children) {
    const item = el("li", { tabIndex: -1 }, ...children);
    item.setAttribute("role", "treeitem");
    item.style.setProperty("--depth", String(depth));
    return item;
}

/** @param {Visit} visit @param {Row} row @param {number} depth */
function branchView(visit, row, depth) {
    const line = branchLine(visit, row), item = treeItem(depth, line);
    if (!row.opens) return item;
    item.ariaExpanded = "false";
    line.onclick = (event) => {
        if (event.target instanceof HTMLAnchorElement) return;
        item.ariaExpanded = String(item.ariaExpanded === "false");
        if (item.children.length > 1) return;
        const terms = row.is_head ? { select: row.id, links: 1, sort: "position" }
            : { select: row.id, chain: row.chain };
        item.append(branchesView(visit, terms, depth + 1));
    };
    return item;
}

/**
 * The children of one object, which grow in place when more are asked for.
 * @param {Visit} visit @param {Terms} terms @param {number} depth
 */
function branchesView(visit, terms, depth) {
    const group = el("ul"), asker = new Asker(visit), waiting = el("li", {}, asker.status);
    group.setAttribute("role", depth ? "group" : "tree");
    waiting.setAttribute("role", "none");
    group.append(waiting);

    /** @param {number} offset @param {HTMLElement} [more] the item that asked for them */
    function load(offset, more) {
        const limit = offset ? 4 * BRANCH_ROWS : BRANCH_ROWS;
        asker.ask("dominated", { sort: "-retained_bytes", ...terms, offset, limit }, (page) => {
            const items = rowsOf(page.tables.rows).map((row) => branchView(visit, row, depth));
            const next = Number(page.texts.next), total = Number(page.texts.total);
            if (next < total) {
                const line = el("div", "line more", `${format("count", total - next)} more ` +
                    `of ${format("count", total)}`);
                const item = treeItem(depth, line);
                line.onclick = () => load(next, item);
                items.push(item);
            }
            waiting.before(...items);
            if (total === 0) fill(asker.status, terms.filter ? "No row matches." : "Nothing.");
            if (!depth && !offset && items.length) items[0].tabIndex = 0;
            if (more && more === document.activeElement) items[0].focus({ preventScroll: true });
            if (more) more.remove();
        });
    }
    load(0);
    return group;
}

/** @param {HTMLElement} tree @param {KeyboardEvent} event */
function moveInTree(tree, event) {
    const item = /** @type {HTMLElement} */ (event.target);
    if (item.getAttribute("role") !== "treeitem" || event.altKey || event.ctrlKey) return;
    const shown = /** @type {HTMLElement[]} */ ([...tree.querySelectorAll("[role=treeitem]")])
        .filter((other) => other.offsetParent);
    const at = shown.indexOf(item), line = /** @type {HTMLElement} */ (item.firstChild);
    /** @param {Element | null | undefined} other */
    const focus = (other) => other instanceof HTMLElement && other.focus();
    /** @type {Record<string, () => unknown>} */
    const actions = {
        ArrowDown: () => focus(shown[at + 1]),
        ArrowUp: () => focus(shown[at - 1]),
        Home: () => focus(shown[0]),
        End: () => focus(shown[shown.length - 1]),
        ArrowRight: () => (item.ariaExpanded === "false" ? line.click()
            : focus(item.querySelector("[role=treeitem]"))),
        ArrowLeft: () => (item.ariaExpanded === "true" ? line.click()
            : focus(/** @type {Element} */ (item.parentNode).closest("[role=treeitem]"))),
        Enter: () => (line.querySelector("a") || line).click(),
        " ": () => line.click(),
    };
    if (!(event.key in actions)) return;
    actions[event.key]();
    event.preventDefault();
}

/**
 * What an object owns, or the whole heap without an id.
 * @param {Visit} visit @param {Terms} terms
 */
function dominatorTree(visit, terms) {
    const tree = branchesView(visit, terms, 0);
    tree.ariaLabel = "Dominators";
    tree.addEventListener("keydown", (event) => moveInTree(tree, event));
    tree.addEventListener("focusin", ({ target }) => {
        const item = /** @type {Element} */ (target).closest("[role=treeitem]");
        if (!(item instanceof HTMLElement)) return;
        for (const other of tree.querySelectorAll("[tabindex='0']")) {
            other.setAttribute("tabindex", "-1");
        }
        item.tabIndex = 0;
    });
    return el("div", "tree", tree);
}
