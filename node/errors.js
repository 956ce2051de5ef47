"use strict";

class FastloadError extends Error {
  constructor(report) {
    super(report.message);
    this.name = new.target.name;
    this.code = new.target.code;
    // Not enumerable, since logging an error prints its properties, and the report holds cells.
    Object.defineProperty(this, "report", { value: report });
  }
}

class SpecError extends FastloadError {
  static code = "ERR_FASTLOAD_SPEC";
}

class DataError extends FastloadError {
  static code = "ERR_FASTLOAD_DATA";
}

class SourceError extends FastloadError {
  static code = "ERR_FASTLOAD_SOURCE";
}

class TargetError extends FastloadError {
  static code = "ERR_FASTLOAD_TARGET";
}

module.exports = { FastloadError, SpecError, DataError, SourceError, TargetError };
