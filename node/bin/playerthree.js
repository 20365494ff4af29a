#!/usr/bin/env node
// The `playerthree` command, which is written once, in the core.

const { native } = require('../dist/addon/native.js');

process.exitCode = native.runCommand(process.argv.slice(2));
