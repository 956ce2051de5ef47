// Times one call in Node for bindings.py, and prints its rows, its seconds and the longest gap in a 10 ms timer.

import { createReadStream } from "node:fs";
import { finished } from "node:stream/promises";

import { tableFromIPC } from "apache-arrow";
import { parse } from "csv-parse";
import { load, read } from "fastload";
import Papa from "papaparse";

const [name, spec, path, to] = process.argv.slice(2);

/** Each gives the number of data rows. */
const calls = {
  load: async () => (await load(spec, path, { to })).rowsLoaded,

  async read() {
    let rows = 0;
    for await (const batch of read(spec, path)) rows += tableFromIPC(batch).numRows;
    return rows;
  },

  async "csv-parse"() {
    let rows = 0;
    const records = createReadStream(path).pipe(parse({ delimiter: "|", from: 2 }));
    await finished(records.on("data", () => rows++));
    return rows;
  },

  "Papa Parse": () =>
    new Promise((resolve, reject) => {
      let records = 0;
      Papa.parse(createReadStream(path, "utf8"), {
        delimiter: "|",
        skipEmptyLines: true,
        chunk: ({ data }) => (records += data.length),
        complete: () => resolve(records - 1),
        error: reject,
      });
    }),
};

const start = performance.now();
let [lastTick, gap] = [start, 0];
function tick() {
  gap = Math.max(gap, performance.now() - lastTick);
  lastTick = performance.now();
}
const timer = setInterval(tick, 10);
const rows = await calls[name]();
tick();
clearInterval(timer);
console.log(JSON.stringify({ rows, seconds: (lastTick - start) / 1000, gap }));
