"use strict";
const rows = [...document.querySelectorAll("tr[data-program]")].map((row) => {
  const { id } = JSON.parse(row.dataset.program);
  return { row, id, text: `${id} ${row.textContent}`.toLowerCase() };
});

corrections.watch(() => {
  for (const { row, id } of rows) row.querySelector(".tag").hidden = !corrections.get(id);
});
document.getElementById("filter")?.addEventListener("input", ({ target }) => {
  for (const { row, text } of rows) row.hidden = !text.includes(target.value.toLowerCase());
});
