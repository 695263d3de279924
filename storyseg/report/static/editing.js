// What the reader can do on a program's page. The stored correction is the only state; the page is drawn from it.
"use strict";
(() => {
  const { pieces, found, layoutOf, rowsOf, isOriginal } = program;
  const [past, future] = [[], []];
  const entry = () => corrections.get(data.id);
  const pieceOf = (node) => pieces[node.closest(".piece").id.slice(1)];
  let layout = layoutOf(null);
  let drawn = null;
  let cursor = pieces[0];
  let typing = null; // the title being typed, all of which is one step to undo

  function refresh() {
    if (drawn !== entry()) draw((layout = layoutOf((drawn = entry()))));
    const withdrawn = corrections.withdraws(entry());
    byId("checked").checked = Boolean(entry()) && !withdrawn;
    byId("reset").hidden = !withdrawn && isOriginal(layout);
    byId("undo").disabled = !past.length;
    byId("redo").disabled = !future.length;
    const lost = layout.lost.map(({ row }) => row.words_after || `at ${row.start || `utterance ${row.utterance_index}`}`);
    const notice = [
      withdrawn && "The correction is withdrawn once you save the labels and segment with them.",
      layout.moved && "The transcript has changed since you corrected it. Your corrections are kept: check them again.",
      data.corrected && !isOriginal(layout) && "Your corrections differ from those in the tables, and will replace them.",
      lost.length && `${counted(lost.length, "boundary", "boundaries")} of yours cannot be shown in this transcript, but will still be saved:`,
    ].filter(Boolean).join(" ");
    byId("notice").hidden = !notice;
    byId("notice").querySelector("p").textContent = notice;
    byId("notice").querySelector("ul").replaceChildren(...lost.map((words) => element("li", { textContent: words })));
    byId("drop").hidden = !lost.length;
  }

  async function replace(next, title = null) {
    await corrections.loaded;
    const [old, made] = [entry(), next()];
    if (JSON.stringify(made) === JSON.stringify(old)) return refresh();
    if (!title || title !== typing) past.push([old, cursor]);
    [typing, future.length] = [title, 0];
    await corrections.change([[data.id, made]]);
  }

  // A program counts as checked while it differs from the tables, or once it is ticked.
  function edit(change, { tick = false, title = null } = {}) {
    return replace(() => {
      const [changed, ticked] = [layoutOf(entry()), tick || Boolean(entry()?.ticked)];
      change(changed);
      return ticked || !isOriginal(changed) ? { rows: rowsOf(changed), ticked, digest: data.digest } : undefined;
    }, title);
  }

  function travel(from, to) {
    if (!from.length) return;
    const [old, place] = from.pop();
    to.push([entry(), place]);
    corrections.change([[data.id, old]]);
    moveTo(place);
  }

  function moveTo(piece, { scroll = true } = {}) {
    if (!piece) return;
    piece.toggle.focus({ preventScroll: true });
    if (scroll) piece.node.scrollIntoView({ block: "nearest" });
  }

  const openingOf = (number, { starts } = layout) => pieces.findLast((piece) => piece.number <= number && starts.has(piece.number));

  // What a click asks for goes by what was on the screen, which the stored correction may not have reached yet.
  function toggleBoundary(piece) {
    const { number } = piece;
    const removing = layout.starts.has(number);
    moveTo(piece, { scroll: false });
    if (!number) return;
    edit((changed) => {
      if (removing) changed.starts.delete(number);
      else if (!changed.starts.has(number)) {
        const { kind } = changed.starts.get(openingOf(number, changed).number);
        changed.starts.set(number, found.has(number) ? program.asFound(found.get(number)) : { kind, title: "" });
      }
    });
  }

  const setStory = ({ number }, values, options) => edit(({ starts }) => Object.assign(starts.get(number) ?? {}, values), options);
  const setFiller = (piece, filler) => setStory(piece, { kind: filler ? "non_story" : "story" });

  function play(piece) {
    const player = byId("player");
    const seek = () => (player.currentTime = piece.seconds);
    if (player.readyState) seek();
    else player.onloadedmetadata = seek;
    player.hidden = false;
    player.play().catch(() => {}); // a failure is told by the last source
  }
  byId("player")?.lastChild.addEventListener("error", () => say(`This browser cannot play ${byId("player").ariaLabel}.`));

  const on = (id, type, listener) => byId(id)?.addEventListener(type, listener);
  on("text", "click", ({ target }) => {
    if (target.matches(".toggle, .remove")) toggleBoundary(pieceOf(target));
    else if (target.matches(".kind")) setFiller(pieceOf(target), target.checked);
    else if (target.matches("button.time")) play(pieceOf(target));
    else if (target.matches(".words") && getSelection().isCollapsed) moveTo(pieceOf(target), { scroll: false });
  });
  on("text", "focusin", ({ target }) => {
    cursor.node.classList.remove("current");
    (cursor = pieceOf(target)).node.classList.add("current");
  });
  on("text", "input", ({ target }) => {
    if (target.matches(".title")) setStory(pieceOf(target), { title: target.textContent.replace(/\s+/g, " ").trim() }, { title: target });
  });
  on("text", "keydown", (event) => {
    if (!event.target.matches(".title") || event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    moveTo(cursor);
  });
  on("text", "focusout", ({ target }) => {
    typing = null;
    if (target.matches(".title") && !target.textContent.trim()) setTimeout(() => draw(layout));
  });
  on("undo", "click", () => travel(past, future));
  on("redo", "click", () => travel(future, past));
  on("reset", "click", () => replace(() => undefined));
  on("drop", "click", () => edit((changed) => (changed.lost = [])));
  on("withdraw", "click", () => replace(() => ({ rows: [{ kind: "auto" }] })));
  on("checked", "change", ({ target }) => (target.checked ? edit(() => {}, { tick: true }) : replace(() => undefined)));
  on("done", "click", async () => {
    await corrections.loaded;
    if (!corrections.withdraws(entry())) await edit(() => {}, { tick: true });
    location.assign(byId("next")?.href ?? `${document.body.dataset.root}index.html`);
  });

  const isStop = ({ node, number }) => !node.matches(".caption") || layout.starts.has(number);
  Object.assign(keys, {
    j: () => moveTo(pieces.slice(cursor.number + 1).find(isStop)),
    k: () => moveTo(pieces.slice(0, cursor.number).findLast(isStop)),
    ".": () => moveTo(pieces[cursor.number + 1]),
    ",": () => moveTo(pieces[cursor.number - 1]),
    J: () => moveTo(pieces.find(({ number }) => number > cursor.number && layout.starts.has(number))),
    K: () => moveTo(openingOf(cursor.number - 1)),
    b() {
      moveTo(cursor);
      toggleBoundary(cursor);
    },
    f() {
      moveTo(cursor);
      const piece = openingOf(cursor.number);
      setFiller(piece, layout.starts.get(piece.number).kind === "story");
    },
    t() {
      const title = openingOf(cursor.number).heading.querySelector(".title");
      title.focus();
      getSelection().selectAllChildren(title);
    },
    a: () => (byId("player")?.paused ? play(cursor) : byId("player")?.pause()),
  });

  // A link from the topics names a story by its number in the tables, which a correction may have changed on the page.
  function followLink() {
    const [, story, piece] = location.hash.match(/^#(?:story-(\d+)|s(\d+))$/) ?? [];
    const target = pieces[story ? data.stories[story - 1]?.piece : piece];
    target?.node.scrollIntoView();
    moveTo(target, { scroll: false });
  }

  draw(layout);
  corrections.watch(refresh);
  corrections.loaded.then(followLink);
  addEventListener("hashchange", followLink);
})();
