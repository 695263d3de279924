// Reads the index that search_index.py writes. The two must split text and make keys alike.
"use strict";
const index = (() => {
  const [BLANK, SPELLED, UNSPACED] = [1, 2, 3];
  const BLOCKS_AT_ONCE = 6; // where hits are sparse, waiting for each block in turn takes most of the time
  const bytes = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const decode = (Type, base64) => new Type((Uint8Array.fromBase64?.(base64) ?? bytes(base64)).buffer);
  let folded, roles;

  function load(name) {
    return new Promise((resolve, reject) => {
      const script = element("script", { src: `search/${name}.js` });
      script.onload = () => resolve(script.content);
      script.onerror = () => reject(new Error(`search/${name}.js is missing: reload the page, or make the report again`));
      document.head.append(script);
      script.remove(); // it still loads
    });
  }
  const ready = load("alphabet").then((tables) => ([folded, roles] = [decode(Uint16Array, tables[0]), decode(Uint8Array, tables[1])]));

  // A text's words, and its runs of characters in scripts without spaces: folded, and with each character's offset.
  function runs(text) {
    const found = [];
    let run = null;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      const role = roles[code];
      if (role === BLANK && run?.role === UNSPACED) continue;
      if (role !== run?.role) run = role >= SPELLED ? found[found.push({ role, text: "", offsets: [] }) - 1] : null;
      if (!run) continue;
      run.text += String.fromCharCode(folded[code]);
      run.offsets.push(at);
    }
    return found;
  }
  const stem = (word) => (word.length > 4 ? word.replace(/s$/, "") : word);

  // The ranges of keys of which a story must hold one each.
  function keyRanges({ role, text }) {
    const codes = [...(role === SPELLED ? stem(text) : text)].map((character) => character.charCodeAt(0));
    const pair = (first, second) => ((first * 40503) & 0xffff) * 0x10000 + second;
    const only = (key) => [key, key];
    if (role === SPELLED) return [only(codes.reduce((hash, code) => Math.imul(hash + code, 0x9e3779b1) >>> 0, 0))];
    if (codes.length === 1) return [[pair(codes[0], 0), pair(codes[0], 0xffff)]];
    const pairs = codes.slice(1).map((code, at) => only(pair(codes[at], code)));
    // The pairs that span two words, most often every second one, are the rarest and end a fruitless search soonest.
    return [1, 0].flatMap((parity) => pairs.filter((_, at) => at % 2 === parity));
  }

  async function storiesWith({ name, shards }, [low, high]) {
    const shard = await load(`${name}-k${Math.floor(((low >>> 16) * shards) / 0x10000)}`);
    const [keys, starts, stories] = shard.map((base64) => decode(Uint32Array, base64));
    const first = keys.findIndex((key) => key >= low);
    return first < 0 ? [] : stories.subarray(starts[first], starts[keys.findLastIndex((key) => key <= high) + 1]);
  }

  async function candidates(segment, ranges) {
    let held = null;
    for (const range of ranges) {
      const list = await storiesWith(segment, range);
      held = new Set(held ? list.filter((story) => held.has(story)) : list);
      if (!held.size) break;
    }
    return Uint32Array.from(held).sort();
  }

  // Where each of the wanted runs lies in the text, as [start, end]; null unless all are there.
  function spans(text, wanted) {
    const own = runs(text);
    const found = wanted.map((run) => own.flatMap(({ role, text: letters, offsets }) => {
      if (role === SPELLED) return stem(letters) === stem(run.text) ? [[offsets[0], offsets.at(-1) + 1]] : [];
      const at = letters.indexOf(run.text);
      return at < 0 ? [] : [[offsets[at], offsets[at + run.text.length - 1] + 1]];
    }));
    return found.every((each) => each.length) ? found.flat().sort(([one], [other]) => one - other) : null;
  }

  async function* search(query, segments) {
    await ready;
    const wanted = runs(query);
    for (const segment of wanted.length ? segments.filter(({ blocks }) => blocks) : []) {
      const stories = await candidates(segment, wanted.flatMap(keyRanges));
      const wantedBlocks = [...Map.groupBy(stories, (story) => Math.floor(story / segment.block_size))];
      const loading = new Map();
      for (const [turn, [number, within]] of wantedBlocks.entries()) {
        for (const [next] of wantedBlocks.slice(turn, turn + BLOCKS_AT_ONCE)) {
          if (!loading.has(next)) loading.set(next, load(`${segment.name}-s${next}`));
        }
        const block = await loading.get(number);
        loading.delete(number);
        for (const at of within.map((story) => story % segment.block_size)) {
          const [, id, aired] = block.programs.find(([end]) => at < end);
          const marks = spans(block.text[at], wanted);
          if (marks) yield { id, aired, marks, text: block.text[at], index: block.index[at], seconds: block.seconds[at] };
        }
      }
    }
  }

  return { search };
})();
