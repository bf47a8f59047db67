// A game_net client: the shared clock, the room's players and messages. It does not reconnect.
import { EventEmitter, once } from "node:events";
import WebSocket from "ws";
import { HELLO, JOIN, LEAVE, PING, PONG, RELAY, SEND, WELCOME } from "./link.js";
import { LEAVING, Link, SUBPROTOCOL, VERSION } from "./link.js";

const PING_EVERY_MS = 250;
const SAMPLES_KEPT = 16;

/** Emits "join" (id, name), "leave" (id, reason), "message" (sender, data, serverMs) and "close". */
export class Client extends EventEmitter {
  id = null;
  players = new Map();
  #link;
  #samples = [];
  #pingsSentAt = new Map();
  #pings = 0;

  /** Resolves once in the room, with a first clock sample. Add listeners before calling it. */
  async connect(url, { name = "", token = null } = {}) {
    const socket = new WebSocket(url, SUBPROTOCOL);
    await once(socket, "open");
    return new Promise((resolve, reject) => {
      let pinger;
      const helloSentAt = performance.now();
      this.#link = new Link(socket, WELCOME, {
        [WELCOME]: (version, receivedMs, repliedMs, server, id, players) => {
          this.#addSample(helloSentAt, receivedMs, repliedMs);
          this.id = id;
          this.players = new Map(players);
          pinger = setInterval(() => this.#ping(), PING_EVERY_MS);
          resolve();
        },
        [PONG]: (number, receivedMs, repliedMs) => {
          const sentAt = this.#pingsSentAt.get(number);
          if (this.#pingsSentAt.delete(number)) this.#addSample(sentAt, receivedMs, repliedMs);
        },
        [RELAY]: (sender, data, serverMs) => this.emit("message", sender, data, serverMs),
        [JOIN]: (id, name) => {
          this.players.set(id, name);
          this.emit("join", id, name);
        },
        [LEAVE]: (id, reason) => {
          this.emit("leave", id, reason);
          this.players.delete(id);
        },
      });
      socket.on("close", (code, reason) => {
        clearInterval(pinger);
        reject(new Error(`closed with code ${code}: ${reason}`));
        this.emit("close", code, String(reason));
      });
      this.#link.send(HELLO, VERSION, name, token);
    });
  }

  /** The server's time in ms, give or take `errorBoundMs`. It can step by that much. */
  serverNow() {
    return performance.now() + this.#bestSample().offset;
  }

  get errorBoundMs() {
    return this.#bestSample().rtt / 2;
  }

  /** Sends to everyone else in the room, or to the player `to`. */
  send(data, { to = null, latest = null } = {}) {
    this.#link.send(SEND, data, this.serverNow(), to, latest);
  }

  close() {
    this.#link.close(LEAVING);
  }

  #ping() {
    this.#pingsSentAt.set(++this.#pings, performance.now());
    this.#link.send(PING, this.#pings);
    this.#link.ack();
  }

  #addSample(t0, t1, t2, t3 = performance.now()) {
    this.#samples.push({ rtt: t3 - t0 - (t2 - t1), offset: (t1 - t0 + (t2 - t3)) / 2 });
    this.#samples = this.#samples.slice(-SAMPLES_KEPT);
  }

  #bestSample() {
    return this.#samples.reduce((best, sample) => (sample.rtt < best.rtt ? sample : best));
  }
}
