#!/usr/bin/env node
// The `playerthree` command, which is written once, in the core.

const { native } = require('../dist/native.js');

process.exitCode = native.runCommand(process.argv.slice(2));
