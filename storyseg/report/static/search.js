// The search page. The query is kept in the address, so that Back finds the hits again.
"use strict";
(() => {
  const [HITS_AT_A_TIME, REACH] = [25, 70];
  const pages = new Map(data.pages);
  let current = null;

  async function* allHits(query) {
    yield* index.search(query, data.fullText);
    for await (const hit of index.search(query, data.outlines)) if (!pages.has(hit.id)) yield hit;
  }

  function marked({ text, marks }, start, end) {
    const nodes = [];
    for (const [from, to] of marks) {
      if (from < start || to > end) continue;
      nodes.push(text.slice(start, from), element("mark", { textContent: text.slice(from, to) }));
      start = to;
    }
    return [...nodes, text.slice(start, end)];
  }

  // A hit's text is its title and " ·", then a line for each piece or, for a program without a page, one of key terms.
  function item(hit) {
    const { id, aired, text, marks, seconds } = hit;
    const [page, timed] = pages.get(id) ?? [];
    const body = text.indexOf("\n") + 1;
    const [from, to] = marks.find(([start]) => start >= body) ?? [body, body];
    const line = text.slice(body, from).split("\n").length - 1;
    const time = page ? (timed ? "" : "~") + clock(seconds[line]) : seconds === null ? `story ${hit.index + 1}` : clock(seconds);
    const [start, end] = [Math.max(body, from - REACH), Math.min(text.length, to + 2 * REACH)];

    const node = fromTemplate("li");
    const name = Object.assign(node.querySelector(".name"), { title: id });
    name.textContent = id.startsWith(data.sharedFolder) ? id.slice(data.sharedFolder.length) : id;
    if (page) name.href = `${encodeURI(page)}#s${hit.index + line}`;
    node.querySelector(".note").textContent = [time, aired?.slice(0, 10), !page && "no page"].filter(Boolean).join(" · ");
    node.querySelector(".title").append(...marked(hit, 0, body - 3));
    node.querySelector(".excerpt").append(start > body ? "…" : "", ...marked(hit, start, end), end < text.length ? "…" : "");
    return node;
  }

  async function showMore() {
    const hits = current;
    byId("more").hidden = true;
    byId("outcome").textContent = "Searching…";
    try {
      const items = [];
      let done = false;
      while (items.length < HITS_AT_A_TIME && !done) {
        const next = await hits.next();
        if (hits !== current) return;
        if (!(done = next.done)) items.push(item(next.value));
      }
      byId("hits").append(...items);
      byId("outcome").textContent = (done ? "" : "The first ") + counted(byId("hits").children.length, "story", "stories");
      byId("more").hidden = done;
    } catch (error) {
      byId("outcome").textContent = error.message;
    }
  }

  function search() {
    const query = (byId("query").value = new URLSearchParams(location.hash.slice(1)).get("q") ?? "");
    byId("hits").replaceChildren();
    current = allHits(query);
    if (query) showMore();
    else [byId("outcome").textContent, byId("more").hidden] = ["", true];
  }

  byId("form").addEventListener("submit", (event) => {
    event.preventDefault();
    history.replaceState(null, "", `#${new URLSearchParams({ q: byId("query").value })}`);
    search();
  });
  byId("more").addEventListener("click", showMore);
  keys["/"] = () => byId("query").select();
  addEventListener("hashchange", search);
  search();
})();
