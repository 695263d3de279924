// Saving and loading labels.csv.
"use strict";
(() => {
  const COLUMNS = ["utterance_index", "char_offset", "start", "kind", "title", "words_before", "words_after"];

  // The apostrophe keeps a spreadsheet from running a cell as a formula. Readers of labels take it off again.
  function cell(value) {
    const text = String(value ?? "").replace(/^(?='*[=+\-@\t\r])/, "'");
    return /[\s",;|]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  }

  function line(id, row) {
    return [id, ...COLUMNS.map((name) => row[name])].map(cell).join(",");
  }

  function save() {
    const lines = [...corrections.all()].flatMap(([id, { rows }]) => rows.map((row) => line(id, row)));
    const text = [`\ufeffprogram_id,${COLUMNS}`, ...lines, ""].join("\n");
    element("a", { href: URL.createObjectURL(new Blob([text], { type: "text/csv" })), download: "labels.csv" }).click();
  }

  // A spreadsheet may have saved the file with another delimiter.
  function parse(text) {
    const delimiter = text.match(/[,;\t]/)?.[0] ?? ",";
    const cells = new RegExp(`(?:"((?:[^"]|"")*)"|([^"${delimiter}\\r\\n][^${delimiter}\\r\\n]*|))(${delimiter}|\\r\\n?|\\n|$)`, "y");
    const table = [[]];
    while (cells.lastIndex < text.length) {
      const [, quoted, bare, end] = cells.exec(text) ?? [];
      if (end === undefined) throw new Error(`the quotation marks in row ${table.length} do not pair up`);
      table.at(-1).push((quoted?.replaceAll('""', '"') ?? bare).trim().replace(/^'(?='*[=+\-@\t\r])/, ""));
      if (end !== delimiter) table.push([]);
    }
    return table.filter((row) => row.some(Boolean));
  }

  function entriesIn(text) {
    const [header = [], ...table] = parse(text);
    const rows = table.map((cells) => Object.fromEntries(header.map((name, at) => [name.toLowerCase(), cells[at]])));
    const usable = (row) => row.program_id && (row.utterance_index || row.start || row.kind === "auto");
    if (!rows.length || !rows.every(usable)) throw new Error("each row needs a program_id, and an utterance_index or a start");
    return [...Map.groupBy(rows, (row) => row.program_id)].map(([id, own]) => [id, { rows: own, ticked: true }]);
  }

  async function load(file) {
    const bytes = await file.arrayBuffer();
    const text = await Promise.try(() => new TextDecoder("utf-8", { fatal: true }).decode(bytes)).catch(() => {
      throw new Error("save it as CSV in UTF-8");
    });
    const entries = entriesIn(text);
    await corrections.loaded;
    const lines = (id, entry) => entry.rows.map((row) => line(id, row)).join("\n");
    const differing = entries.filter(([id, entry]) => lines(id, corrections.get(id) ?? entry) !== lines(id, entry));
    const question = `The file and this browser correct ${counted(differing.length, "program")} differently. Take the file's?`;
    const taken = !differing.length || confirm(question) ? entries : entries.filter((each) => !differing.includes(each));
    await corrections.change(taken);
    say(`Loaded ${counted(taken.length, "program")} from ${file.name}.`);
  }

  byId("save").addEventListener("click", save);
  byId("load").addEventListener("click", () => byId("file").click());
  byId("file").addEventListener("change", async ({ target }) => {
    const [file] = target.files;
    await load(file).catch((error) => say(`${file.name} was not loaded: ${error.message}.`));
    target.value = "";
  });
})();
