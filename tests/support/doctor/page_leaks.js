// Writes 1.heapsnapshot and 2.heapsnapshot of a page that leaks, through Chromium's DevTools pipe.
"use strict";
const { spawn } = require("child_process");
const fs = require("fs");

const PAGE = `
const rows = [];
function openAndClose() {
    const dialog = document.body.appendChild(document.createElement("div"));
    dialog.innerHTML = "<p><b>Name</b><i>Value</i></p>".repeat(30);
    dialog.remove();
    return dialog;
}
function leak() {
    rows.push(openAndClose().firstChild);
    const dialog = openAndClose();
    window.addEventListener("resize", function onResize() { dialog.hidden = true; });
}`;

const flags = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--remote-debugging-pipe", `--user-data-dir=${process.cwd()}/profile`];
if (process.getuid() === 0) flags.push("--no-sandbox"); // Chromium does not start as root otherwise
const browser = spawn("chromium", flags, { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });

const waiting = [];
let unfinished = "", snapshot = "";

browser.stdio[4].setEncoding("utf8").on("data", (data) => {
    const messages = (unfinished + data).split("\0");
    unfinished = messages.pop();
    for (const { id, result, method, params } of messages.map((message) => JSON.parse(message))) {
        if (id) waiting[id - 1](result);
        else if (method === "HeapProfiler.addHeapSnapshotChunk") snapshot += params.chunk;
    }
});

function send(method, params, sessionId) {
    return new Promise((resolve) => {
        const id = waiting.push(resolve);
        browser.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
    });
}

async function main() {
    const { targetId } = await send("Target.createTarget", { url: "about:blank" });
    const { sessionId } = await send("Target.attachToTarget", { targetId, flatten: true });
    await send("Runtime.evaluate", { expression: PAGE }, sessionId);
    for (const [index, count] of [100, 300].entries()) {
        await send("Runtime.evaluate", { expression: `for (let i = 0; i < ${count}; i++) leak()` }, sessionId);
        snapshot = "";
        await send("HeapProfiler.takeHeapSnapshot", {}, sessionId);
        fs.writeFileSync(`${index + 1}.heapsnapshot`, snapshot);
    }
    await send("Browser.close");
}

main();
