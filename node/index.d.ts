/** A value written in a spec. Give a long decimal as a string, so that it keeps its digits. */
export type Literal = string | number | bigint | boolean | Date;
export type Mode = "create" | "replace" | "refill" | "append" | "append_new" | "merge" | "sync";

/** A spec has the same keys as in TOML or JSON. */
export interface Spec {
  table?: string;
  target?: string;
  mode?: Mode;
  max_invalid_rows?: number;
  archive_dir?: string;
  rejects?: string;
  key?: string | readonly string[];
  min_rows?: number;
  max_rows?: number;
  batch_rows?: number;
  validate_first?: boolean;
  pre_sql?: string | readonly string[];
  post_sql?: string | readonly string[];
  path?: string;
  notify?: string;
  audit?: boolean;
  file?: FileSpec;
  columns: readonly Column[];
}

export interface FileSpec {
  format?: "delimited" | "fixed_width" | "xlsx" | "xls" | "ods";
  delimiter?: string;
  quote?: string;
  escape?: string;
  row_terminator?: string;
  multiline?: boolean;
  encoding?: string;
  header?: boolean;
  skip_rows?: number;
  skip_footer?: number;
  comment?: string;
  trailer?: string;
  null?: string | readonly string[];
  quoted_nulls?: boolean;
  trim?: boolean;
  short_rows?: "invalid" | "null";
  decimal?: "." | ",";
  thousands?: string;
  missing_columns?: "null" | "error";
  extra_columns?: "ignore" | "error";
  sheet?: string | number;
}

export interface Column {
  name: string;
  source?: string;
  /** Such as `int`, `decimal(12,2)`, `varchar(40)` or `date`; T-SQL spellings too. */
  type: string;
  required?: boolean;
  default?: Literal;
  format?: string;
  timezone?: string;
  round?: boolean;
  min?: Literal;
  max?: Literal;
  pattern?: string;
  values?: readonly Literal[];
  unique?: boolean;
  on_invalid?: "reject" | "abort";
  start?: number;
  end?: number;
  value?: Literal;
  null?: string | readonly string[];
  trim?: boolean;
  decimal?: "." | ",";
  thousands?: string;
}

/** A spec, its path, or the key of a stored one. */
export type SpecLike = Spec | string | URL;
/** A file, folder, glob or URL, or a file's content. */
export type OneSource = string | URL | Uint8Array;
/** Several sources are one load. With none, the spec's `path` is read. */
export type Source = OneSource | readonly OneSource[] | null | undefined;

/** Settings for one call. Each wins over the spec's. */
export interface LoadOptions {
  to?: string | URL;
  table?: string;
  mode?: Mode;
  key?: string | readonly string[];
  maxInvalidRows?: number;
  archiveDir?: string | URL;
  rejects?: string | URL;
  vars?: Readonly<Record<string, string>>;
  force?: boolean;
  mended?: boolean;
  threads?: number;
}

export interface WatchOptions {
  /** Aborting rolls the load back, and then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Called ten times a second, and at the end. */
  onProgress?: (progress: Progress) => void;
}

export interface Options extends LoadOptions, WatchOptions {}

export interface Progress {
  rows: number;
  bytes: number;
  totalBytes: number | null;
}

export interface Report {
  status: "loaded" | "valid" | "skipped" | "failed";
  message: string;
  loadId: string;
  table: string | null;
  target: string | null;
  files: string[];
  rowsRead: number;
  rowsLoaded: number;
  rowsInvalid: number;
  rowsBlank: number;
  rowsInserted: number | null;
  rowsUpdated: number | null;
  rowsDeleted: number | null;
  /** The first 1,000 faults, in file order. They hold cells. */
  errors: RowError[];
  /** All faults, counted by column and reason. */
  problems: Problem[];
  warnings: string[];
  archivedTo: string[];
  rejects: string[];
  bytes: number;
  seconds: number;
}

export interface RowError {
  file: string;
  line: number | null;
  column: string | null;
  value: string | null;
  reason: string;
}

export interface Problem {
  column: string | null;
  reason: string;
  rows: number;
  firstFile: string;
  firstLine: number;
}

/** Arrow IPC batches, which can be read once. Each carries its schema, and they can also be joined. */
export interface Rows extends AsyncIterable<Uint8Array> {
  /** There once the loop over the batches has ended. */
  readonly report: Report | undefined;
}

export type Level = "low" | "medium" | "high";

export interface HistoryFilters {
  to?: string | URL;
  spec?: string;
  table?: string;
  status?: PastLoad["status"];
  file?: string;
  days?: number;
  limit?: number;
  sensitivity?: Level;
  anomalies?: boolean;
}

export interface PastLoad
  extends Pick<Report, "loadId" | "files" | "message" | "seconds" | "bytes" | "rowsRead" | "rowsLoaded" | "rowsInvalid"> {
  spec: string | null;
  table: string;
  mode: Mode;
  status: "loaded" | "skipped" | "failed";
  user: string | null;
  host: string | null;
  startedAt: string;
  peakMemory: number | null;
  anomalies: { metric: string; severity: Level; value: number; expected: number; zScore: number }[];
}

/** Loads a source into a table, all or nothing. */
export function load(spec: SpecLike, source?: Source, options?: Options): Promise<Report>;
/** Runs loads in order, and commits all or none. */
export function loadAll(
  loads: readonly (readonly [spec: SpecLike, source?: Source, options?: LoadOptions])[],
  options?: Options,
): Promise<Report[]>;
/** Validates all of a source and writes nothing. It rejects with a `DataError` if a load would. */
export function check(spec: SpecLike, source?: Source, options?: Options): Promise<Report>;
/** Reads a source's valid rows as they are asked for. */
export function read(spec: SpecLike, source?: Source, options?: Options): Rows;
/** Infers a spec from the whole of a source. `String()` of it is commented TOML. */
export function scan(source: OneSource, options?: WatchOptions & FileSpec): Promise<Spec>;
/** Counts a source's data records, not its lines. With no spec, its layout is found. */
export function count(source: OneSource, options?: WatchOptions & { spec?: SpecLike }): Promise<number>;
/** Lists past loads, newest first. */
export function history(filters?: HistoryFilters): Promise<PastLoad[]>;

/** A failed call. Its message holds no cell and no password. */
export class FastloadError extends Error {
  protected constructor(report: Report);
  readonly code: `ERR_FASTLOAD_${"SPEC" | "DATA" | "SOURCE" | "TARGET"}`;
  readonly report: Report;
}
/** The call or the spec is wrong. */
export class SpecError extends FastloadError {}
/** The data was refused. */
export class DataError extends FastloadError {}
/** The input could not be read, or changed while it was read. */
export class SourceError extends FastloadError {}
/** The target could not be reached or written. */
export class TargetError extends FastloadError {}
