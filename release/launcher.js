#!/usr/bin/env node
// Starts the binary of this platform's npm package, and ends as it ends.
"use strict";

const { spawn } = require("node:child_process");

const SIGNALS = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"];
const PACKAGE = `quorate-${process.platform}-${process.arch}`;
const PROGRAM = process.platform === "win32" ? "quorate.exe" : "quorate";

function fail(message) {
  console.error(`quorate: ${message}`);
  process.exit(2);
}

function findBinary() {
  try {
    return require.resolve(`${PACKAGE}/bin/${PROGRAM}`);
  } catch {
    fail(
      `the package ${PACKAGE}, which holds the program, is not installed. Install Quorate again without ` +
        "--omit=optional. If there is no such package for this system, build Quorate from source.",
    );
  }
}

const child = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });
for (const signal of SIGNALS) {
  process.on(signal, () => child.kill(signal));
}
child.on("error", (error) => fail(`cannot start the program: ${error.message}. Install Quorate again.`));
child.on("exit", (status, signal) => {
  // Node.js ignores some signals, and those must not look like success.
  process.exitCode = status ?? 2;
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
});
