import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { createWriteStream, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { inspect } from "node:util";

import { tableFromIPC } from "apache-arrow";
import fastload, { DataError, FastloadError, SourceError, SpecError, TargetError } from "fastload";

const spec = {
  table: "orders",
  columns: [
    { name: "id", type: "int" },
    { name: "note", type: "text" },
  ],
};
const text = (rows) => `id,note\n${Array.from({ length: rows }, (_, n) => `${n},order ${n}\n`).join("")}`;
const stored = (table) => execFileSync("sqlite3", ["out.db", `SELECT * FROM ${table}`], { encoding: "utf8" });
const inRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

async function collect(rows) {
  const batches = [];
  for await (const batch of rows) batches.push(batch);
  return batches;
}

delete process.env.FASTLOAD_TARGET;
beforeEach(() => process.chdir(mkdtempSync(join(tmpdir(), "fastload-"))));
afterEach(() => {
  const folder = process.cwd();
  process.chdir(tmpdir());
  rmSync(folder, { recursive: true });
});

test("ESM and CommonJS get the same module", () => {
  assert.equal(createRequire(import.meta.url)("fastload").DataError, DataError);
});

test("a source is a path, a URL, a Buffer or an array of them", async () => {
  writeFileSync("a.csv", "id,note\n1,a\n");
  writeFileSync("b.csv", "id,note\n2,b\n");
  const sources = ["a.csv", pathToFileURL("b.csv"), Buffer.from("id,note\n3,c\nx,d\n")];
  const report = await fastload.load(spec, sources, { to: pathToFileURL("out.db"), maxInvalidRows: 1 });
  assert.deepEqual([report.rowsLoaded, report.problems[0].firstLine], [3, 3]);
  assert.equal(stored("orders"), "1|a\n2|b\n3|c\n");
});

test("each failure has its class, code and report, and logs no cell", async () => {
  const good = Buffer.from(text(1));
  for (const [call, kind, code] of [
    [() => fastload.load(spec, good, { maxInvalidRow: 1 }), SpecError, "ERR_FASTLOAD_SPEC"],
    [() => fastload.load(spec, Buffer.from("id,note\nprivate,a\n")), DataError, "ERR_FASTLOAD_DATA"],
    [() => fastload.check(spec, "absent.csv"), SourceError, "ERR_FASTLOAD_SOURCE"],
    [() => fastload.load({ ...spec, pre_sql: "nonsense" }, good), TargetError, "ERR_FASTLOAD_TARGET"],
  ]) {
    const error = await call().catch((error) => error);
    assert.ok(error instanceof kind && error instanceof FastloadError);
    assert.deepEqual([error.code, error.name, error.report.status], [code, kind.name, "failed"]);
    assert.doesNotMatch(inspect(error, { depth: null }), /private,|'private'/);
  }
  await assert.rejects(fastload.load(spec, 5), TypeError);
  await assert.rejects(fastload.load(spec, []), TypeError);
});

test("numbers in a spec keep their digits", async () => {
  const columns = [{ name: "n", type: "decimal(38,2)", min: 0.1, max: 10n ** 30n + 1n }];
  const data = Buffer.from(`n\n0.1\n${10n ** 30n + 1n}\n${10n ** 30n + 2n}\n`);
  const { errors } = await fastload.check({ columns }, data, { maxInvalidRows: 3 });
  assert.deepEqual(
    errors.map((error) => error.line),
    [4],
  );
});

test("scan takes what is known of the layout", async () => {
  const bytes = Buffer.from("café,n\nx,1\n", "latin1");
  assert.equal((await fastload.scan(bytes, { encoding: "windows-1252" })).columns[0].name, "café");
  await assert.rejects(fastload.scan(bytes, { encodng: "windows-1252" }), /`encoding`/);
});

test("loadAll, scan, count and history", async () => {
  writeFileSync("zips.csv", 'zip,note\n00501,"two\nlines"\n');
  const scanned = await fastload.scan("zips.csv");
  assert.match(String(scanned), /\[\[columns]]/);
  assert.deepEqual([await fastload.count("zips.csv"), await fastload.count("zips.csv", { spec: scanned })], [1, 1]);
  const loads = [
    [scanned, "zips.csv"],
    [spec, Buffer.from(text(1)), { table: "other" }],
  ];
  const reports = await fastload.loadAll(loads, { to: "out.db" });
  assert.deepEqual([stored("zips"), stored("other")], ["00501|two\nlines\n", "0|order 0\n"]);
  assert.equal((await fastload.history({ to: "out.db", table: "other" }))[0].loadId, reports[1].loadId);
});

test("read gives batches that apache-arrow takes one by one, or joined", async () => {
  const rows = fastload.read({ ...spec, batch_rows: 2 }, Buffer.from(text(5)));
  const batches = await collect(rows);
  assert.deepEqual(
    batches.flatMap((batch) => [...tableFromIPC(batch).getChild("id")]),
    [0, 1, 2, 3, 4],
  );
  assert.ok(batches.length > 1);
  assert.equal(tableFromIPC(Buffer.concat(batches)).numRows, 5);
  assert.equal((await tableFromIPC(fastload.read({ ...spec, batch_rows: 2 }, Buffer.from(text(5))))).numRows, 5);
  assert.deepEqual([rows.report.status, rows.report.rowsLoaded], ["valid", 5]);
  await assert.rejects(collect(rows), /already read/);
});

test("read shows the columns of a file with no rows, and fails rather than ends early", async () => {
  const [empty] = await collect(fastload.read(spec, Buffer.from(text(0))));
  assert.equal(tableFromIPC(empty).numCols, 2);
  await assert.rejects(collect(fastload.read(spec, Buffer.from(`${text(5)}x,y\n`))), DataError);
});

test("the event loop runs during a load, and a signal rolls it back", async () => {
  await fastload.load(spec, Buffer.from(text(1)), { to: "out.db" });
  // The load can end only by being aborted, since this pipe stays open.
  execFileSync("mkfifo", ["pipe"]);
  const pipe = createWriteStream("pipe").on("error", () => {});
  pipe.write(text(20_000));
  const controller = new AbortController();
  const onProgress = ({ rows }) => rows > 0 && controller.abort();
  const options = { to: "out.db", mode: "refill", signal: controller.signal, onProgress };
  await assert.rejects(fastload.load(spec, "pipe", options), { name: "AbortError" });
  await assert.rejects(fastload.load(spec, Buffer.from(text(2)), options), { name: "AbortError" });
  pipe.destroy();
  assert.equal(stored("orders"), "0|order 0\n");
});

test("the command runs through the package", () => {
  const done = spawnSync(inRoot("node/bin.js"), ["check", inRoot("examples/payments.toml"), "--max-invalid-rows=0"]);
  assert.equal(done.status, 1);
  assert.match(String(done.stderr), /payments.txt:7/);
});

test("the declarations have every key of a spec, and the package has the core's version", () => {
  const declarations = readFileSync(inRoot("node/index.d.ts"), "utf8");
  const schema = JSON.parse(readFileSync(inRoot("docs/spec.schema.json")));
  for (const [name, { properties }] of Object.entries({ Spec: schema, ...schema.$defs })) {
    if (!properties) continue;
    const body = declarations.match(new RegExp(`interface ${name} {([^}]*)}`))[1];
    assert.deepEqual(body.match(/(?<=^  )\w+/gm).sort(), Object.keys(properties).sort());
  }
  const { version } = JSON.parse(readFileSync(inRoot("package.json")));
  assert.equal(String(execFileSync(inRoot("node/bin.js"), ["--version"])), `fastload ${version}\n`);
});
