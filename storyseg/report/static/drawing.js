// Draws a layout: the stories' headings, the chart and the counts. Controls are kept, so that focus is too.
"use strict";
const draw = (() => {
  const { pieces, found } = program;
  const [COLOURS, TITLE_WIDTH, TERMS] = [6, 70, 5];
  const about = data.timed ? "" : "~";
  for (const piece of pieces) piece.node.lastChild.before((piece.toggle = fromTemplate(".toggle")));

  function opening(words) {
    let [title, width] = ["", 0];
    for (const { segment } of new Intl.Segmenter([], { granularity: "word" }).segment(words.slice(0, 4 * TITLE_WIDTH))) {
      width += segment.length * (segment > "\u2e80" ? 2 : 1);
      if (title && width > TITLE_WIDTH) return `${title.trim()}…`;
      title += segment;
    }
    return title.trim();
  }

  // Until the job names a changed story anew, it has those of the old titles and terms that its text still holds.
  function describe(first, end, { kind, title }, position) {
    const words = program.text.slice(pieces[first].at, pieces[end]?.at);
    const old = data.stories.filter((story, at) => story.piece < end && (data.stories[at + 1]?.piece ?? Infinity) > first);
    const same = old.length === 1 && old[0].piece === first && (found.has(end) || end === pieces.length);
    const holds = (phrase) => same || words.toLowerCase().includes(phrase.toLowerCase());
    const automatic = old.map((story) => story.title).find(holds) ?? opening(words);
    const terms = [...new Set(old.flatMap((story) => story.terms))].filter(holds).slice(0, TERMS);
    const colour = kind === "story" ? `c${position % COLOURS}` : "filler";
    const [left, right] = [pieces[first].x, pieces[end]?.x ?? data.right];
    return { first, end, kind, typed: Boolean(title), title: title || automatic, terms, colour, left, right, number: position + 1 };
  }

  function drawHeading({ first, end, kind, typed, title, terms, colour, number }) {
    const piece = pieces[first];
    const { confidence = null, verdict = null } = found.get(first) ?? {};
    if (!piece.heading) piece.toggle.before((piece.heading = fromTemplate(".story")));
    const part = (name) => piece.heading.querySelector(`.${name}`);
    piece.heading.className = `story ${colour}`;
    part("number").textContent = number;
    if (part("title") !== document.activeElement) part("title").textContent = title;
    part("title").classList.toggle("typed", typed);
    const tag = found.has(first) ? verdict : "added";
    Object.assign(part("verdict"), { className: `tag verdict ${tag}`, textContent: tag?.replace("-", " "), hidden: !tag });
    part("time").textContent = about + clock(piece.seconds) + (data.timed ? `–${clock(pieces[end - 1].end)}` : "");
    part("confidence").textContent = confidence === null || data.corrected ? "" : `confidence ${confidence.toFixed(2)}`;
    part("kind").checked = kind !== "story";
    part("remove").hidden = first === 0;
    part("terms").replaceChildren(...terms.map((term) => element("span", { textContent: term })));
  }

  function shape(selector, piece, classes, title) {
    const link = fromTemplate(selector);
    link.setAttribute("href", `#${piece.node.id}`);
    link.setAttribute("transform", `translate(${piece.x})`);
    link.classList.add(...classes.filter(Boolean));
    link.querySelector("title").textContent = `${about}${clock(piece.seconds)} ${title}`;
    return link;
  }

  function block({ first, colour, title, left, right, number }) {
    const link = shape(".block", pieces[first], [colour], title);
    const [box, label] = [link.querySelector("rect"), link.querySelector("text")];
    box.setAttribute("width", Math.max(0, right - left));
    label.setAttribute("x", (right - left) / 2);
    label.textContent = right - left > 15 ? number : "";
    return link;
  }

  function drawChart(stories, starts) {
    const cut = ({ first, title }) => shape(".cut", pieces[first], [found.has(first) ? found.get(first).verdict : "added"], title);
    const removed = [...found.keys()].filter((first) => !starts.has(first));
    byId("blocks").replaceChildren(...stories.map(block));
    byId("cuts").replaceChildren(...removed.map((first) => shape(".cut", pieces[first], ["removed"], "removed")), ...stories.slice(1).map(cut));
    for (const chain of byId("chains").children) {
      chain.setAttribute("class", `chain ${(stories.findLast(({ left }) => left <= chain.dataset.x) ?? stories[0]).colour}`);
    }
  }

  function drawToggle(piece, opens) {
    const { toggle, number } = piece;
    const state = opens ? "opens" : found.has(number) ? "add removed" : "add";
    if (toggle.className === `toggle ${state}`) return;
    toggle.className = `toggle ${state}`;
    toggle.title = toggle.ariaLabel = number ? `${opens ? "Remove the" : "Add a"} boundary here` : "The program starts here";
    if (opens) return;
    piece.heading?.remove();
    piece.heading = null;
  }

  return ({ starts }) => {
    const firsts = [...starts.keys()].sort((one, other) => one - other);
    const stories = firsts.map((first, at) => describe(first, firsts[at + 1] ?? pieces.length, starts.get(first), at));
    for (const piece of pieces) drawToggle(piece, starts.has(piece.number));
    stories.forEach(drawHeading);
    drawChart(stories, starts);
    const fillers = stories.filter(({ kind }) => kind !== "story").length;
    byId("count").textContent = counted(stories.length, "story", "stories") + (fillers ? `, ${fillers} of them filler` : "");
  };
})();
