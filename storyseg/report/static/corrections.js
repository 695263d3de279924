// The reader's corrections on all pages. An entry is {rows, ticked, digest}: a program's rows in the labels file,
// whether it was checked on purpose and not just edited, and the digest of the transcript that it was made on.
"use strict";
const corrections = (() => {
  const store = element("iframe", { hidden: true });
  const loaded = Promise.withResolvers();
  const listeners = [];
  const unkept = new Set(); // programs whose latest change is not in storage yet, or was refused
  const writes = []; // for each write under way, what to call when it ends
  let entries = new Map();

  const withdraws = (entry) => entry?.rows[0]?.kind === "auto";
  const refused = () => !writes.length && [...unkept].some((id) => entries.has(id));

  function change(changes) {
    for (const [id, entry] of changes) {
      if (entry) entries.set(id, entry);
      else entries.delete(id);
      unkept.add(id);
    }
    const written = new Promise((resolve) => writes.push(resolve));
    store.contentWindow.postMessage({ changes }, "*");
    show();
    return written;
  }

  function show() {
    const withdrawn = [...entries.values()].filter(withdraws).length;
    byId("tally").textContent = counted(entries.size - withdrawn, "program") + " checked"
      + (withdrawn ? `, ${withdrawn} withdrawn` : "")
      + (refused() ? ". This browser's storage is blocked or full: save before leaving the page." : "");
    byId("save").disabled = byId("discard").hidden = entries.size === 0;
    document.body.dataset.settled = writes.length === 0;
    for (const listener of listeners) listener();
  }

  addEventListener("message", ({ source, data: answer }) => {
    if (source !== store.contentWindow) return;
    if (answer.written) {
      for (const [id, kept] of answer.written) unkept[kept ? "delete" : "add"](id);
      writes.shift()();
    } else {
      const own = [...entries].filter(([id]) => unkept.has(id));
      entries = new Map([...answer.entries.filter(([id]) => !unkept.has(id)), ...own]);
      loaded.resolve();
    }
    show();
  });
  const read = () => store.contentWindow.postMessage({}, "*");
  store.addEventListener("load", read);
  addEventListener("pageshow", (event) => event.persisted && read());
  addEventListener("beforeunload", (event) => refused() && event.preventDefault());
  byId("discard").addEventListener("click", () => {
    if (confirm("Discard the corrections of every program?")) change([...entries.keys()].map((id) => [id, null]));
  });
  store.src = `${document.body.dataset.root}static/store.html#${document.body.dataset.archive}`;
  document.body.append(store);

  return {
    loaded: loaded.promise, // an edit waits for this, lest it replace what is stored
    all: () => entries,
    get: (id) => entries.get(id),
    change,
    withdraws,
    watch(listener) {
      listeners.push(listener);
      loaded.promise.then(listener);
    },
  };
})();
