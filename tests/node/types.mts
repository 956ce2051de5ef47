// Compiled, never run: what the declarations must accept and refuse.

import { tableFromIPC } from "apache-arrow";
import { DataError, type Spec, load, loadAll, read, scan } from "fastload";

const spec: Spec = { mode: "merge", key: "id", columns: [{ name: "id", type: "bigint", max: 10n }] };

try {
  const report = await load(spec, ["a.csv", Buffer.from("")], { maxInvalidRows: 1, signal: AbortSignal.timeout(1) });
  report.rowsLoaded satisfies number;
} catch (error) {
  if (error instanceof DataError) error.report.errors[0].line satisfies number | null;
}
await loadAll([[await scan("a.csv"), "a.csv", { table: "a" }], ["b.toml"]], { to: "out.db" });
for await (const batch of read(spec, "a.csv")) tableFromIPC(batch).numRows satisfies number;

// @ts-expect-error: options are in camelCase.
await load(spec, "a.csv", { max_invalid_rows: 1 });
// @ts-expect-error: there is no such mode.
await load(spec, "a.csv", { mode: "upsert" });
