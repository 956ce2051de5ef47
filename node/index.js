"use strict";

const { fromJson, fromNativeError, nativeSource, optionsJson, request } = require("./convert.js");
const { FastloadError, SpecError, DataError, SourceError, TargetError } = require("./errors.js");
const { Call } = require("./native.js");

const PROGRESS_INTERVAL_MS = 100;

/** Ties a native call to an AbortSignal and a progress callback, either of which can stop it. */
class Watch {
  call = new Call();
  #signal;
  #onProgress;
  #timer;
  #stopped;
  #onAbort = () => this.#stop(this.#signal.reason);

  constructor(signal, onProgress) {
    signal?.throwIfAborted();
    signal?.addEventListener("abort", this.#onAbort);
    this.#signal = signal;
    this.#onProgress = onProgress;
    if (onProgress) this.#timer = setInterval(() => this.reportProgress(), PROGRESS_INTERVAL_MS).unref();
  }

  /** A call that was stopped too late to roll back still gives its result. */
  async outcome(promise) {
    try {
      return await promise;
    } catch (error) {
      throw this.#stopped ? this.#stopped.reason : fromNativeError(error);
    }
  }

  reportProgress() {
    try {
      this.#onProgress?.(fromJson(this.call.progress()));
    } catch (error) {
      this.#stop(error);
    }
  }

  end() {
    clearInterval(this.#timer);
    this.#signal?.removeEventListener("abort", this.#onAbort);
  }

  #stop(reason) {
    this.#stopped ??= { reason };
    this.call.cancel();
  }
}

async function run({ signal, onProgress, ...options } = {}, start) {
  const watch = new Watch(signal, onProgress);
  try {
    const result = await watch.outcome(start(watch.call, options));
    watch.reportProgress();
    return result;
  } finally {
    watch.end();
  }
}

async function load(spec, source, options) {
  return fromJson(await run(options, (call, rest) => call.load(request(spec, source, rest))));
}

async function loadAll(loads, options) {
  const requests = (shared) => loads.map(([spec, source, own]) => request(spec, source, { ...shared, ...own }));
  return fromJson(await run(options, (call, rest) => call.loadAll(requests(rest))));
}

async function check(spec, source, options) {
  return fromJson(await run(options, (call, rest) => call.check(request(spec, source, rest))));
}

async function scan(source, options) {
  const found = await run(options, (call, file) => call.scan(nativeSource(source), optionsJson(file)));
  const { spec, text } = JSON.parse(found);
  return Object.defineProperty(spec, "toString", { value: () => text });
}

async function count(source, options) {
  return run(options, (call, { spec, ...rest }) => call.count(nativeSource(source), request(spec, null, rest)));
}

async function history(filters) {
  return fromJson(await run(filters, (call, rest) => call.history(optionsJson(rest))));
}

function read(spec, source, { signal, onProgress, ...options } = {}) {
  async function* batches() {
    const watch = new Watch(signal, onProgress);
    try {
      const noRows = await watch.outcome(watch.call.read(request(spec, source, options)));
      const next = () => watch.outcome(watch.call.nextBatch());
      for (let batch = (await next()) ?? noRows; batch; batch = await next()) yield batch;
      watch.reportProgress();
    } finally {
      watch.end();
      rows.report = fromJson(await watch.call.close()) ?? undefined;
    }
  }

  let isTaken = false;
  const rows = {
    report: undefined,
    [Symbol.asyncIterator]() {
      if (isTaken) throw new Error("these rows were already read; call read again");
      isTaken = true;
      return batches();
    },
  };
  return rows;
}

module.exports = {
  load,
  loadAll,
  check,
  scan,
  count,
  history,
  read,
  FastloadError,
  SpecError,
  DataError,
  SourceError,
  TargetError,
};
