// Runs precompile.py in the Pyodide of the current folder: bytecode fits only the Python that made it.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const { loadPyodide } = await import(pathToFileURL("pyodide.mjs"));
const packages = Object.keys(JSON.parse(readFileSync("pyodide-lock.json")).packages);
const pyodide = await loadPyodide({ packages });
pyodide.mountNodeFS("/archives", process.cwd());
pyodide.runPython(readFileSync(new URL("precompile.py", import.meta.url), "utf8"));
