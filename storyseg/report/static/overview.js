// Filtering and sorting the list of programs. Both are kept in the address, so that Back finds the list as it was.
"use strict";
(() => {
  const body = byId("programs").tBodies[0];
  const headings = [...document.querySelectorAll("[data-sort]")];
  const reportOrder = byId("order").textContent;
  const collator = new Intl.Collator([], { numeric: true });
  const rows = [...body.rows].map((node) => ({ node, id: JSON.parse(node.dataset.program) }));
  const state = () => new URLSearchParams(location.hash.slice(1));

  function sorted(column, direction) {
    const value = ({ node }) => node.cells[column].dataset.number ?? node.cells[column].dataset.value;
    const compare = "number" in rows[0].node.cells[column].dataset ? (one, other) => one - other : collator.compare;
    const known = rows.filter(value).sort((one, other) => direction * compare(value(one), value(other)));
    return [...known, ...rows.filter((row) => !value(row))];
  }

  function filter() {
    const words = byId("filter").value.toLowerCase().split(/\s+/);
    for (const { node } of rows) node.hidden = !words.every((word) => node.textContent.toLowerCase().includes(word));
    const shown = rows.filter(({ node }) => !node.hidden).length;
    byId("shown").textContent = shown < rows.length ? `The filter leaves ${shown} of ${rows.length}.` : "";
  }

  function arrange() {
    const { sort, order, filter: words = "" } = Object.fromEntries(state());
    const column = headings.findIndex((heading) => heading.dataset.sort === sort);
    headings.forEach((heading, at) => (heading.parentNode.ariaSort = at === column ? order : null));
    byId("order").textContent = column < 0 ? reportOrder : `by ${sort}, ${order}`;
    body.append(...(column < 0 ? rows : sorted(column, order === "descending" ? -1 : 1)).map(({ node }) => node));
    byId("filter").value = words;
    filter();
  }

  function remember(values) {
    history.replaceState(null, "", `#${new URLSearchParams({ ...Object.fromEntries(state()), ...values })}`);
  }

  function step(by) {
    const links = [...body.querySelectorAll("tr:not([hidden]) a")];
    links[Math.max(0, links.indexOf(document.activeElement) + by)]?.focus();
  }

  for (const heading of headings) {
    heading.addEventListener("click", () => {
      remember({ sort: heading.dataset.sort, order: heading.parentNode.ariaSort === "ascending" ? "descending" : "ascending" });
      arrange();
    });
  }
  byId("filter").addEventListener("input", ({ target }) => {
    remember({ filter: target.value });
    filter();
  });
  corrections.watch(() => {
    for (const { node, id } of rows) {
      const entry = corrections.get(id);
      const textContent = !entry ? "" : corrections.withdraws(entry) ? "withdrawn" : "checked";
      Object.assign(node.querySelector(".mine"), { textContent, hidden: !entry });
    }
    filter();
  });
  Object.assign(keys, { j: () => step(1), k: () => step(-1) });
  addEventListener("hashchange", arrange);
  arrange();
})();
