// The reader's corrections on all pages, and the labels file made of them.
// An entry is {digest, starts}: the transcript's digest, and [utterance_index, char_offset, start] for each story.
"use strict";
const corrections = (() => {
  const [tally, save, discard] = ["tally", "save", "discard"].map((id) => document.getElementById(id));
  const listeners = [];
  const store = document.createElement("iframe");
  let entries = new Map();
  let waiting = []; // changes made before the store has loaded
  let turn = 0;
  let kept = true;

  function change(changes) {
    for (const [id, entry] of changes) entry ? entries.set(id, entry) : entries.delete(id);
    if (waiting) waiting.push(...changes);
    else store.contentWindow.postMessage({ turn: ++turn, changes }, "*");
    show();
  }

  function show() {
    const count = `${entries.size} ${entries.size === 1 ? "program" : "programs"} checked`;
    tally.textContent = kept ? count : `${count}. This browser cannot keep corrections: save before leaving the page.`;
    save.disabled = discard.hidden = entries.size === 0;
    for (const listener of listeners) listener();
  }

  // A correction of a transcript that has changed since would put its boundaries in the wrong places.
  function dropOutdated() {
    const programs = [...document.querySelectorAll("[data-program]")].map((each) => JSON.parse(each.dataset.program));
    const outdated = programs.filter(({ id, digest }) => entries.has(id) && entries.get(id).digest !== digest);
    if (outdated.length) change(outdated.map(({ id }) => [id, null]));
  }

  // The apostrophe keeps a spreadsheet from running an id as a formula. The labels reader takes it off again.
  function cell(id) {
    const text = /^'*[=+\-@\t\r]/.test(id) ? `'${id}` : id;
    return /[\s",;|]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  }

  save.addEventListener("click", () => {
    const rows = [...entries].flatMap(([id, { starts }]) => starts.map((start) => [cell(id), ...start].join(",")));
    const text = ["\ufeffprogram_id,utterance_index,char_offset,start", ...rows, ""].join("\n");
    const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href, download: "labels.csv" }).click();
  });
  discard.addEventListener("click", () => {
    if (confirm("Discard the corrections of every program?")) change([...entries.keys()].map((id) => [id, null]));
  });

  addEventListener("message", ({ source, data }) => {
    if (source !== store.contentWindow || (data.turn ?? turn) !== turn) return; // a later change is on its way
    if (data.entries && kept) entries = new Map(data.entries);
    else kept = false;
    dropOutdated();
    show();
    document.body.dataset.turn = turn;
  });
  addEventListener("pageshow", (event) => event.persisted && change([]));
  addEventListener("beforeunload", (event) => !kept && entries.size && event.preventDefault());
  store.addEventListener("load", () => {
    const changes = waiting ?? [];
    waiting = null;
    change(changes);
  });
  store.hidden = true;
  store.src = `${document.body.dataset.root}static/store.html#${document.body.dataset.archive}`;
  document.body.append(store);

  return {
    get: (id) => entries.get(id),
    set: (id, entry) => change([[id, entry]]),
    watch: (listener) => listeners.push(listener),
  };
})();
