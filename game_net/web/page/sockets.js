// Timers and WebSockets for transport/browser.py, which imports this as `game_net_sockets`.

const DIAL_MS = 4000;
const HIDDEN_MS = 100;
const LEAVING = 1000;
const HOPELESS = [400, 401, 403, 404];

// A hidden tab's own timers slow to one a second and later one a minute. A worker's do not.
const timers = new Set();
const ticking = new Blob([`setInterval(() => postMessage(0), ${HIDDEN_MS})`], { type: "text/javascript" });
new Worker(URL.createObjectURL(ticking)).onmessage = () => {
  for (const timer of [...timers]) if (timer.dueMs <= performance.now()) timer.ring();
};

export function later(ms, callback) {
  const timer = { dueMs: performance.now() + ms, ring: () => timers.delete(timer) && callback() };
  timers.add(timer);
  setTimeout(timer.ring, ms);
}

export const soon = (callback) => queueMicrotask(callback);
export const sleep = (ms) => new Promise((resolve) => later(ms, resolve));

/** Calls `opened` and then `received` and `closed` on the listener, or `failed`; none after `close`. */
export function dial(url, protocol, listener) {
  let socket;
  const fail = (...why) => listener?.failed(...why);
  const leave = () => socket?.close(LEAVING); // by itself, a closing tab keeps the player's place
  try {
    socket = new WebSocket(url, protocol);
    socket.binaryType = "arraybuffer";
    socket.onclose = async () => fail(...(await whyRefused(url)));
    socket.onmessage = (event) => typeof event.data === "string" || listener?.received(event.data);
    socket.onopen = () => {
      socket.onclose = (event) => listener?.closed(event.code, event.reason);
      listener?.opened();
    };
    later(DIAL_MS, () => socket.readyState === WebSocket.CONNECTING && fail("did not answer", "", false));
    addEventListener("pagehide", leave);
  } catch {
    soon(() => fail("is not encrypted, and this page is", "The host has to use wss://", true));
  }
  return {
    send: (bytes) => socket.readyState === WebSocket.OPEN && socket.send(bytes),
    close(code, reason) {
      listener = null;
      removeEventListener("pagehide", leave);
      if (socket) socket.onclose = null;
      socket?.close(code, reason);
    },
  };
}

/** A browser hides the answer to a handshake, so the server is asked for it over plain HTTP. */
async function whyRefused(url) {
  try {
    const question = url.replace(/^ws/, "http") + (url.includes("?") ? "&why" : "?why");
    const answer = await fetch(question, { cache: "no-store", signal: AbortSignal.timeout(DIAL_MS) });
    if (answer.ok) return ["takes no WebSockets just now", "A proxy may be in the way", false];
    const isPlain = answer.headers.get("Content-Type")?.startsWith("text/plain");
    const said = isPlain ? await answer.text() : answer.statusText;
    return [`answered HTTP ${answer.status}: ${said}`, "", HOPELESS.includes(answer.status)];
  } catch {
    return ["cannot be reached", "Check your network, and that the host is running", false];
  }
}
