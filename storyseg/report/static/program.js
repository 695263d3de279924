// A program's pieces, and the way between a stored correction and a layout of them.
// A layout is {starts, lost, moved}: {kind, title} by the number of each piece that opens a story, the rows that have no
// place in this transcript, and whether any row lies elsewhere than it says.
"use strict";
const program = (() => {
  const LEAST_MATCH = 24; // bytes of UTF-8, so that a Chinese character counts as three letters
  const nodes = [...byId("text").children];
  let length = 0;
  const pieces = data.pieces.map(([index, offset, seconds, end, x], number) => {
    const [node, at] = [nodes[number], length];
    const words = node.lastChild.textContent;
    length += words.length;
    return { number, index, offset, seconds, end, x, node, words, at };
  });
  const text = pieces.map((piece) => piece.words).join("");
  const found = new Map(data.stories.map((story) => [story.piece, story]));
  const fillerKinds = new RegExp(`^(${data.fillerKinds})$`);

  // The tables do not say which titles of a corrected program were typed, so all of them are kept.
  const asFound = ({ kind, title }) => ({ kind, title: data.corrected ? title : "" });
  const original = () => ({ starts: new Map([...found].map(([at, story]) => [at, asFound(story)])), lost: [] });
  const tidy = (words) => words.toWellFormed().replace(/\s+/g, " ").trim();
  const before = ({ at }) => tidy(text.slice(Math.max(0, at - data.context), at));
  const after = ({ at }) => tidy(text.slice(at, at + data.context));
  const letters = (words) => [...words.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "")];
  const sides = (wordsBefore, wordsAfter) => [letters(wordsBefore).reverse(), letters(wordsAfter)];

  function shared(one, other) {
    let bytes = 0;
    for (let at = 0; at < one.length && one[at] === other[at]; at++) bytes += one[at] > "\u07ff" ? 3 : 1;
    return Math.min(bytes, 2 * LEAST_MATCH);
  }

  // The job's search forgives more than this one, so rows that are lost here are still saved.
  function byWords(row, stated, previous) {
    if (stated && after(stated) === row.words_after && before(stated) === (row.words_before ?? "")) return stated;
    const [closing, opening] = sides(row.words_before ?? "", row.words_after);
    let [best, most] = [undefined, LEAST_MATCH];
    for (const piece of [...pieces.slice(previous + 1), ...pieces.slice(0, previous + 1)]) {
      piece.sides ??= sides(before(piece), after(piece));
      const [closes, opens] = [shared(closing, piece.sides[0]), shared(opening, piece.sides[1])];
      if (opens >= LEAST_MATCH / 2 && closes + opens > most) [best, most] = [piece, closes + opens];
    }
    return best;
  }

  function byTime(start) {
    const seconds = String(start).replace(",", ".").split(":").reduce((sum, part) => 60 * sum + Number(part), 0);
    const away = (piece) => Math.abs(piece.seconds - seconds);
    const nearest = pieces.reduce((best, piece) => (away(piece) < away(best) ? piece : best));
    return !seconds || (data.timed && away(nearest) <= 3) ? nearest : undefined;
  }

  function layoutOf(entry) {
    if (!entry || corrections.withdraws(entry)) return original();
    const layout = { starts: new Map(), lost: [], moved: (entry.digest ?? data.digest) !== data.digest };
    let previous = -1;
    for (const row of entry.rows) {
      const place = (row.utterance_index ?? "") === "" ? null : [Number(row.utterance_index), Number(row.char_offset ?? 0)];
      const stated = place ? pieces.find((piece) => piece.index === place[0] && piece.offset === place[1]) : byTime(row.start);
      const piece = row.words_after && place?.some(Boolean) ? byWords(row, stated, previous) : stated;
      if (!piece || layout.starts.has(piece.number)) {
        layout.lost.push({ row, previous });
        continue;
      }
      const filler = row.kind ? fillerKinds.test(row.kind.toLowerCase().replace(/[-_\s]/g, "")) : false;
      layout.starts.set((previous = piece.number), { kind: filler ? "non_story" : "story", title: row.title ?? "" });
      layout.moved ||= piece !== stated;
    }
    if (!layout.starts.has(0)) layout.starts.set(0, { kind: "story", title: "" });
    return layout;
  }

  function rowsOf({ starts, lost }) {
    const rows = [...starts].map(([number, { kind, title }]) => {
      const piece = pieces[number];
      const place = { utterance_index: piece.index, char_offset: piece.offset, start: data.timed ? piece.seconds : null };
      return [number, { ...place, kind, title, words_before: before(piece), words_after: after(piece) }];
    });
    // A lost row's old place means nothing now. It gets one just past the story before, which keeps the rows in order.
    for (const [count, { row, previous }] of lost.entries()) {
      const { index, offset } = pieces[Math.max(0, previous)];
      const place = row.words_after ? { utterance_index: index, char_offset: offset + count + 1 } : {};
      rows.push([previous + 0.5, { ...row, ...place }]);
    }
    return rows.sort(([one], [other]) => one - other).map(([, row]) => row);
  }

  const isOriginal = (layout) => JSON.stringify(rowsOf(layout)) === JSON.stringify(rowsOf(original()));
  return { pieces, text, found, asFound, layoutOf, rowsOf, isOriginal };
})();
