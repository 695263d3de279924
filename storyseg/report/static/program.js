// Adding and removing boundaries. The stored correction is the only state; the page is drawn from it.
"use strict";
const [text, timeline, checked, reset] = ["text", "timeline", "checked", "reset"].map((id) => document.getElementById(id));
const program = JSON.parse(text.dataset.program);
const template = document.getElementById("added").content;
const sentences = new Map([...text.children].map((sentence) => [sentence.dataset.place, sentence]));
const found = new Map([...text.querySelectorAll(".story")].map((header) => [header.parentNode.dataset.place, header]));
const added = new Map();

function currentStarts() {
  const starts = corrections.get(program.id)?.starts;
  return new Map(starts ? starts.map((start) => [`${start[0]},${start[1]}`, start]) : [...found.keys()].map(startAt));
}

function startAt(place) {
  return [place, [...place.split(",").map(Number), program.timed ? Number(sentences.get(place).dataset.seconds) : null]];
}

function store(starts) {
  const ordered = [...starts.values()].sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  corrections.set(program.id, { digest: program.digest, starts: ordered });
}

function draw() {
  const starts = currentStarts();
  for (const [place, header] of found) {
    const removed = !starts.has(place);
    header.classList.toggle("removed", removed);
    document.getElementById(`cut-${header.parentNode.id.slice(1)}`)?.classList.toggle("removed", removed);
    header.querySelector(".toggle")?.replaceChildren(removed ? "Restore boundary" : "Remove boundary");
  }
  for (const [place, elements] of added) {
    if (starts.has(place)) continue;
    for (const element of elements) element.remove();
    added.delete(place);
  }
  for (const place of starts.keys()) {
    const sentence = sentences.get(place);
    if (!sentence || found.has(place) || added.has(place)) continue;
    const [header, cut] = ["header", "a"].map((name) => template.querySelector(name).cloneNode(true));
    cut.setAttribute("href", `#${sentence.id}`);
    cut.setAttribute("transform", `translate(${sentence.dataset.x})`);
    sentence.prepend(header);
    timeline.append(cut);
    added.set(place, [header, cut]);
  }
  checked.checked = Boolean(corrections.get(program.id));
  reset.hidden = !added.size && !text.querySelector(".removed");
}

text.addEventListener("click", ({ target }) => {
  if (!target.matches(".toggle")) return;
  const { place } = target.closest(".sentence").dataset;
  const starts = currentStarts();
  if (!starts.delete(place)) starts.set(...startAt(place));
  store(starts);
});

function forget() {
  if (reset.hidden || confirm("Undo your changes to this program?")) corrections.set(program.id, null);
  else draw();
}

checked.addEventListener("change", () => (checked.checked ? store(currentStarts()) : forget()));
reset.addEventListener("click", forget);
corrections.watch(draw);
