// Python, in a worker that can fetch nothing. The page sends it its files, and then one job at a time.

import { loadPyodide } from "pyodide";
// @ts-expect-error: it has no types
import createPyodideModule from "pyodide/pyodide.asm.mjs";
import { info } from "pyodide/pyodide-lock.json";
import { unzipped } from "./unzip.js";

const MOST_PRINTED = 4000; // letters of what a rule prints
const HOME = "https://pyodide.invalid/";

// Where the browser can suspend WebAssembly, a job stops to hear whether it is still wanted. Elsewhere it is killed.
const GLUE = `
from pyodide.ffi import can_run_sync, run_sync
from dumbluck._workbench.browser import answer
lambda order, tell, is_wanted: answer(order, tell, lambda: not can_run_sync() or run_sync(is_wanted()))
`;

/** @param {ArrayBuffer} pack */
async function unpacked(pack) {
  const bytes = new Uint8Array(await unzipped(pack).arrayBuffer());
  let end = bytes.indexOf(10) + 1;
  /** @type {[string, number][]} */
  const sizes = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  return new Map(
    sizes.map(([name, size]) => {
      end += size;
      return [name, bytes.subarray(end - size, end)];
    }),
  );
}

/** Rejects if the browser cannot run Pyodide's WebAssembly. Pyodide itself would only log that, and wait for ever.
 * @returns {Promise<never>} */
function refusal() {
  const instantiate = WebAssembly.instantiateStreaming;
  return new Promise((_, reject) => {
    WebAssembly.instantiateStreaming = (...given) => {
      const instance = instantiate(...given);
      instance.catch(reject);
      return instance;
    };
  });
}

/** @param {MessagePort} port */
function serve(port) {
  /** @type {import("pyodide").PyodideAPI} */
  let python;
  /** @type {import("pyodide/ffi").PyCallable} */
  let answer;
  let printed = "";
  let wanted = true;

  /** @param {string} line */
  function print(line) {
    if (printed.length < MOST_PRINTED) printed += `${line.slice(0, MOST_PRINTED)}\n`;
  }

  /** @param {Map<string, Uint8Array>} files */
  function install(files) {
    const library = python.runPython("import site; site.getsitepackages()[0]");
    for (const [name, data] of files) {
      python.FS.mkdirTree(`${library}/${name}`.replace(/\/[^/]*$/, ""));
      python.FS.writeFile(`${library}/${name}`, data, { canOwn: true });
    }
    python.runPython("import importlib; importlib.invalidate_caches()");
  }

  /** @type {Record<string, (given: any) => Promise<unknown>>} */
  const orders = {
    /** @param {ArrayBuffer[]} packs */
    async start(packs) {
      const [own, ...packages] = await Promise.all(packs.map(unpacked));
      const headers = { "Content-Type": "application/wasm" };
      globalThis.fetch = async (url) => new Response(own.get(String(url).slice(HOME.length)), { headers });
      Object.assign(self, { importScripts: undefined }); // by which Pyodide would know a classic worker, and refuse it
      const lockFileContents = /** @type {any} */ ({ info, packages: {} });
      const refused = refusal();
      const loading = loadPyodide({ indexURL: HOME, createPyodideModule, lockFileContents, stdout: print, stderr: print });
      python = await Promise.race([loading, refused]);
      // Python then calls JavaScript now and then, which is the only moment at which WebKit can end a worker.
      python.setInterruptBuffer(new Uint8Array(1));
      packages.forEach(install);
      answer = python.runPython(GLUE);
    },
    /** @param {ArrayBuffer} pack */
    install: async (pack) => install(await unpacked(pack)),
    /** @param {string} order */
    async run(order) {
      [printed, wanted] = ["", true];
      const tell = (/** @type {string} */ news) => port.postMessage({ news });
      const isWanted = () => new Promise((heard) => setTimeout(() => heard(wanted)));
      const call = "Suspending" in WebAssembly ? answer.callPromising.bind(answer) : answer;
      return { text: await call(order, tell, isWanted), printed };
    },
  };

  port.onmessage = async ({ data: [order, given] }) => {
    if (order === "stop") {
      wanted = false;
      return;
    }
    try {
      port.postMessage({ done: await orders[order](given) });
    } catch (error) {
      port.postMessage({ failed: String(error) });
    }
  };
}

addEventListener("message", ({ ports }) => serve(ports[0]));
