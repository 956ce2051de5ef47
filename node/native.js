"use strict";

module.exports = require(`./fastload.${process.platform}-${process.arch}.node`);
