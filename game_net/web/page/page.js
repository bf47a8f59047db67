// Loads Python and the game, and shows whatever the player has to be told. All text stays text.
import * as sockets from "./sockets.js";

const SCROLLING_KEYS = /^(Arrow|Page|Home$|End$)/;
const BROWSER_KEYS = /^(F5|F11|F12)$/;
const PYODIDE_BYTES = 16e6; // roughly, with pygame: only the progress bar depends on it
const NO_FRAME_MS = 100; // a hidden tab draws none, and its game carries on slowly

const element = (id) => document.getElementById(id);
const settings = JSON.parse(element("settings").textContent);
const canvas = element("canvas");
const title = element("heading").textContent;

// What the player is told.

function show(heading, words, { details = "", button = "", asksPassword = false } = {}) {
  for (const [id, text] of Object.entries({ heading, words, details, button })) {
    element(id).textContent = text;
  }
  const shown = { card: true, details, again: button, password: asksPassword, progress: false, notice: false };
  for (const [id, isShown] of Object.entries(shown)) element(id).hidden = !isShown;
  element(asksPassword ? "password" : "button").focus();
}

function showProgress(words, share) {
  element("words").textContent = words;
  Object.assign(element("progress"), { hidden: false, value: share });
}

let stage = "loading"; // then "playing", and last "over"
let lastProblem = "";

function end(...told) {
  if (stage !== "over") show(...told);
  stage = "over";
}

function connection(problem, ending) {
  if (problem === lastProblem || stage === "over") return;
  lastProblem = problem;
  if (ending === "wrong_token") {
    const words = token ? "That password is wrong. Ask the host for it." : "This game needs a password.";
    end(title, words, { button: "Join", asksPassword: true });
  } else {
    Object.assign(element("notice"), { textContent: problem, hidden: !problem });
  }
}

element("notice").onclick = () => (element("notice").hidden = true);
element("again").onsubmit = (event) => {
  event.preventDefault();
  if (!element("password").hidden) sessionStorage.setItem(tokenKey, element("password").value.trim());
  location.reload();
};

// The server. A token may come after a #, which a browser sends to nobody.

const server = new URL(settings.server ?? new URL(".", location).href.replace(/^http/, "ws"));
const room = new URLSearchParams(location.search).get("room");
if (room) server.pathname = (settings.server ? "/" : server.pathname) + encodeURIComponent(room);
const tokenKey = `game-net token for ${server.host}`;
const token = takeToken();

function takeToken() {
  const given = location.hash.startsWith("#token=") && location.hash.slice("#token=".length);
  if (given) history.replaceState(null, "", location.pathname + location.search);
  try {
    if (given) sessionStorage.setItem(tokenKey, decodeURIComponent(given));
    return sessionStorage.getItem(tokenKey) ?? undefined;
  } catch {
    return given || undefined; // a page inside another site's may be allowed no storage
  }
}

// Keys, sound and frames.

for (const type of ["keydown", "keypress", "keyup"]) {
  const beforeGame = (event) => {
    const isShortcut = (event.ctrlKey || event.metaKey) && /^[lrtw+0-]$/.test(event.key);
    if (stage !== "playing" || isShortcut || BROWSER_KEYS.test(event.key)) {
      event.stopImmediatePropagation();
    } else if (SCROLLING_KEYS.test(event.key) || (type === "keypress" && event.key === " ")) {
      event.preventDefault(); // for a space, any sooner would keep it from being typed
    }
  };
  addEventListener(type, beforeGame, true);
}
canvas.oncontextmenu = (event) => event.preventDefault();
canvas.onpointerdown = () => canvas.focus();

globalThis.AudioContext &&= class extends AudioContext {
  constructor(...options) {
    super(...options);
    for (const type of ["pointerup", "keydown"]) addEventListener(type, () => this.resume(), true);
  }
};

let refreshMs = 1000 / 60;
(function measureDisplay(times) {
  if (times.length < 20) return requestAnimationFrame((time) => measureDisplay([...times, time]));
  refreshMs = times.slice(1).map((time, index) => time - times[index]).sort((a, b) => a - b)[4];
})([]);

const nextFrame = () =>
  new Promise((resolve) => {
    const request = requestAnimationFrame(resolve);
    sockets.later(NO_FRAME_MS, () => (cancelAnimationFrame(request), resolve()));
  });

/** Waits for the display's frame that is nearest to the time, unless the game is the quicker. */
async function frameAfter(waitMs, periodMs) {
  const dueMs = performance.now() + waitMs;
  if (periodMs && periodMs < 0.9 * refreshMs) return sockets.sleep(Math.max(0, waitMs));
  do await nextFrame();
  while (performance.now() < dueMs - refreshMs / 2);
}

function showCanvas(width, height) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  document.documentElement.style.setProperty("--ratio", width / height);
  canvas.hidden = false;
  if (document.title === "pygame window") document.title = title;
  if (stage === "over") return;
  element("card").hidden = true;
  canvas.focus();
}

// Starting.

async function download(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} answered HTTP ${response.status}`);
  return response.arrayBuffer();
}

/** Pyodide fetches its own files, so their bytes are counted on the way past. */
async function withProgress(load) {
  const plainFetch = fetch;
  const total = settings.bytes + (settings.pyodide.includes("//") ? PYODIDE_BYTES : 0);
  let loaded = 0;
  const count = async (reader) => {
    for (let chunk; (chunk = (await reader.read()).value); ) {
      if (stage === "loading") showProgress("Loading…", Math.min(0.9, (loaded += chunk.length) / total));
    }
  };
  globalThis.fetch = async (...request) => {
    const response = await plainFetch(...request);
    count(response.clone().body.getReader()).catch(() => {});
    return response;
  };
  showProgress("Loading…", 0);
  return load().finally(() => (globalThis.fetch = plainFetch));
}

async function loadPython() {
  const indexURL = new URL(settings.pyodide, location).href;
  const [game, { loadPyodide }] = await Promise.all([download("game.zip"), import(`${indexURL}pyodide.mjs`)]);
  const pyodide = await loadPyodide({ indexURL, packageBaseUrl: indexURL });
  const isWanted = ({ imports }) => imports.some((name) => settings.imports.includes(name));
  const names = Object.values(pyodide.lockfile.packages).filter(isWanted).map(({ name }) => name);
  const isWheel = (name) => name.endsWith(".whl");
  const wheels = settings.archives.filter(isWheel).map((name) => new URL(name, location).href);
  const failures = [];
  await pyodide.loadPackage([...names, ...wheels], { errorCallback: (text) => failures.push(text) });
  if (failures.length) throw new Error(failures.join("\n"));
  for (const name of settings.archives.filter((name) => !isWheel(name))) {
    pyodide.unpackArchive(await download(name), "zip", { extractDir: "/site/libraries" });
  }
  pyodide.unpackArchive(game, "zip", { extractDir: "/site" });
  return pyodide;
}

async function play() {
  const pyodide = await withProgress(loadPython);
  stage = "playing";
  showProgress("Starting…", 0.95);
  await nextFrame();
  pyodide.canvas.setCanvas2D(canvas);
  pyodide._api._skip_unwind_fatal_error = true; // Pyodide asks this of whatever uses SDL
  pyodide.registerJsModule("game_net_sockets", { ...sockets });
  pyodide.runPython("import sys; sys.path.append('/site/libraries')");
  const page = {
    ...sockets,
    settings,
    frameAfter,
    showCanvas,
    connection,
    ask: (question) => prompt(question) ?? "",
    windowSize: () => [innerWidth, innerHeight],
    finished: (words) => end(title, lastProblem || words || "The game has ended.", { button: "Play again" }),
    crashed: (words, details) => end("The game has crashed", words, { details, button: "Start again" }),
  };
  await pyodide.pyimport("game_net.web.runner").run.callPromising(page, server.href, token);
}

if (globalThis.WebAssembly?.Suspending) {
  play().catch((error) => {
    const heading = stage === "loading" ? "The game could not be loaded" : "The game has crashed";
    end(heading, "Check your connection, and try again.", { details: String(error), button: "Try again" });
  });
} else {
  const browsers = "Chrome or Edge 137, Firefox 153, Safari 27, or a later one";
  end("This browser is too old for the game", `It lacks WebAssembly's JSPI. Open this link in ${browsers}.`);
}
