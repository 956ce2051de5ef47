"use strict";

// What callers pass and get, to and from the few plain shapes of the addon.

const { fileURLToPath } = require("node:url");
const errors = require("./errors.js");

const snakeCase = (name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
const camelCase = (name) => name.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase());
const renamed = (object, rename) => Object.fromEntries(Object.entries(object).map(([key, item]) => [rename(key), item]));
const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

function pathOf(value) {
  if (!(value instanceof URL)) return value;
  return value.protocol === "file:" ? fileURLToPath(value) : value.href;
}

/** A number that JSON might round, or cannot hold, goes as text. */
function toJson(value) {
  return JSON.stringify(value, function (key, item) {
    if (this[key] instanceof URL) return pathOf(this[key]);
    if (typeof item !== "number" && typeof item !== "bigint") return item;
    return Number.isSafeInteger(Number(item)) ? Number(item) : String(item);
  });
}

function fromJson(text) {
  return JSON.parse(text, (_, value) => (isRecord(value) ? renamed(value, camelCase) : value));
}

function optionsJson(options) {
  return toJson(renamed(options, snakeCase));
}

function nativeSource(source) {
  if (typeof pathOf(source) === "string" || source instanceof Uint8Array) return pathOf(source);
  throw new TypeError("a source is a path, a URL or a Buffer");
}

function request(spec, source, options) {
  const sources = [source ?? []].flat().map(nativeSource);
  if (Array.isArray(source) && sources.length === 0) throw new TypeError("the list of sources is empty");
  const written = isRecord(pathOf(spec)) ? { specJson: toJson(spec) } : { specName: pathOf(spec) ?? undefined };
  return { ...written, sources, options: optionsJson(options) };
}

/** The error for one of the addon's, whose message is JSON when it comes from the core. */
function fromNativeError(error) {
  if (!error.message.startsWith("{")) return error;
  const { kind, report } = fromJson(error.message);
  return new (errors[`${kind}Error`] ?? errors.FastloadError)(report);
}

module.exports = { fromJson, fromNativeError, nativeSource, optionsJson, request };
