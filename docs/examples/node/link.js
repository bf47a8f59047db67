// What both ends share: the tags, the opening message's rules and the counting of reliable messages.
import { decode, encode } from "@msgpack/msgpack";

export const SUBPROTOCOL = "game-net";
export const VERSION = 1;
export const [HELLO, WELCOME, PING, PONG, ACK, SEND, RELAY, JOIN, LEAVE] = Array(9).keys();
export const [LEAVING, STOPPING, REFUSED, GIVEN_UP] = [1000, 1001, 4000, 4001];

const RELIABLE = new Set([SEND, RELAY, JOIN, LEAVE]);
const SILENCE_MS = 5000;
const ACK_EVERY_BYTES = 32 * 1024;
const WINDOW_BYTES = 256 * 1024;
const MAX_WAITING = 10_000;

const cost = (bytes) => bytes.length + 128;

/** One open WebSocket. Messages go to `handlers[tag](...fields)`, starting with `firstTag`. */
export class Link {
  #socket;
  #firstTag;
  #received = 0;
  #bytesSinceAck = 0;
  #waiting = []; // Reliable messages that the window has no room for yet.
  #unacked = []; // The costs of those that were sent, oldest first.
  #unackedBytes = 0;
  #acked = 0;

  constructor(socket, firstTag, handlers) {
    this.#socket = socket;
    this.#firstTag = firstTag;
    handlers = { ...handlers, [ACK]: (count) => this.#onAck(count) };
    const silence = setTimeout(() => this.close(GIVEN_UP, "silent for too long"), SILENCE_MS);
    socket.on("close", () => clearTimeout(silence));
    socket.on("error", () => {}); // "close" follows.
    socket.on("message", (bytes, isBinary) => {
      if (socket.readyState !== socket.OPEN) return;
      silence.refresh();
      try {
        if (!isBinary) throw new Error("a text frame");
        this.#dispatch(bytes, handlers);
      } catch (error) {
        this.close(REFUSED, error.message);
      }
    });
  }

  send(tag, ...fields) {
    const bytes = encode([tag, ...fields]);
    if (!RELIABLE.has(tag)) return this.#socket.send(bytes);
    if (this.#waiting.length >= MAX_WAITING) return this.close(REFUSED, "too far behind");
    this.#waiting.push(bytes);
    this.#flush();
  }

  ack() {
    this.#bytesSinceAck = 0;
    this.send(ACK, this.#received);
  }

  close(code, reason = "") {
    // A close frame has room for 123 bytes of reason.
    this.#socket.close(code, reason.replace(/[^ -~]/g, "?").slice(0, 123));
  }

  #dispatch(bytes, handlers) {
    const [tag, ...fields] = decode(bytes);
    const opening = tag === HELLO || tag === WELCOME;
    const inTurn = this.#firstTag === null ? !opening : tag === this.#firstTag;
    if (!Number.isInteger(tag) || !handlers[tag] || !inTurn) {
      throw new Error(`unexpected tag ${tag}`);
    }
    if (opening && fields[0] !== VERSION) {
      throw new Error(`this end speaks version ${VERSION}, not ${fields[0]}`);
    }
    this.#firstTag = null;
    handlers[tag](...fields);
    if (RELIABLE.has(tag)) {
      this.#received += 1;
      this.#bytesSinceAck += cost(bytes);
      if (this.#bytesSinceAck >= ACK_EVERY_BYTES) this.ack();
    }
  }

  #onAck(count) {
    const newly = count - this.#acked;
    if (!Number.isInteger(count) || newly < 0 || newly > this.#unacked.length) {
      throw new Error(`impossible count ${count}`);
    }
    for (const bytes of this.#unacked.splice(0, newly)) this.#unackedBytes -= bytes;
    this.#acked = count;
    this.#flush();
  }

  #flush() {
    while (this.#waiting.length > 0 && this.#unackedBytes < WINDOW_BYTES) {
      const bytes = this.#waiting.shift();
      this.#unacked.push(cost(bytes));
      this.#unackedBytes += cost(bytes);
      this.#socket.send(bytes);
    }
  }
}
