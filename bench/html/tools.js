// What the page's benchmark and its tests share: the built programs, and a browser.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BUILD = resolve(process.env.GPUPROF_BUILD ?? join(ROOT, "build"));

/** A folder that goes when the process ends. */
export const SCRATCH = mkdtempSync(join(tmpdir(), "gpuprof-page-"));
process.on("exit", () => rmSync(SCRATCH, { recursive: true, force: true }));

/**
 * Runs a program of the build tree and returns its output.
 * @param {string} program @param {...string} args
 */
export function run(program, ...args) {
  return execFileSync(join(BUILD, program), args, { encoding: "utf8", stdio: "pipe" });
}

/** @param {...string} args */
export const gpuprof = (...args) => run("bin/gpuprof", ...args);

/**
 * Makes a synthetic capture.
 * @param {string} name @param {string} settings As bench/spoolgen takes them.
 */
export function generate(name, settings) {
  const [spool, capture] = [join(SCRATCH, `${name}.spool`), join(SCRATCH, `${name}.db`)];
  run("bench/spoolgen", spool, ...settings.split(" "));
  gpuprof("recover", spool, "-o", capture, "--no-html");
  rmSync(spool, { recursive: true, force: true });
  return capture;
}

export function launchBrowser() {
  const candidates = (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) =>
      ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)),
    );
  const executablePath = process.env.CHROMIUM ?? candidates.find((path) => existsSync(path));
  if (!executablePath) throw new Error("No Chromium on PATH: install it, or set CHROMIUM to one");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
