#!/usr/bin/env node
"use strict";

// The command rolls back on these by itself; Node's own handlers would end the process first.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});

process.exitCode = require("./native.js").runCommand(process.argv.slice(2));
