// node server.js [PORT]: a game_net server with the shared clock, rooms and messages.
// It listens on loopback only, since it has no token and few limits. It never resumes.
import { randomUUID } from "node:crypto";
import { WebSocketServer } from "ws";
import { HELLO, JOIN, LEAVE, PING, PONG, RELAY, SEND, WELCOME } from "./link.js";
import { Link, STOPPING, SUBPROTOCOL, VERSION } from "./link.js";

const RUN = randomUUID();
const rooms = new Map();

// Unix time at the start, but steady: unlike Date.now(), it never steps.
const now = () => performance.timeOrigin + performance.now();
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

class Room {
  players = new Map();
  #lastId = 0;

  join(link, name) {
    const player = { id: ++this.#lastId, name, link, joinedMs: now(), kept: new Map() };
    this.players.set(player.id, player);
    this.#toOthers(player, JOIN, player.id, name);
    return player;
  }

  leave(player, reason) {
    this.players.delete(player.id);
    this.#toOthers(player, LEAVE, player.id, reason);
  }

  relay(sender, data, serverMs = null, to = null, latest = null) {
    if (serverMs !== null && !Number.isFinite(serverMs)) throw new Error("bad server_ms");
    if (latest !== null && typeof latest !== "string") throw new Error("bad latest");
    const relay = [RELAY, sender.id, data, clamp(serverMs ?? now(), sender.joinedMs, now()), latest];
    if (to !== null) return this.players.get(to)?.link.send(...relay);
    if (latest !== null) sender.kept.set(latest, relay);
    this.#toOthers(sender, ...relay);
  }

  catchUp(newcomer) {
    for (const { kept } of this.players.values()) {
      for (const relay of kept.values()) newcomer.link.send(...relay);
    }
  }

  #toOthers(sender, ...message) {
    for (const player of this.players.values()) {
      if (player !== sender) player.link.send(...message);
    }
  }
}

function serve(socket, request) {
  let roomName, room, player;
  const link = new Link(socket, HELLO, {
    [HELLO]: (version, name = "", token, game = null, resume, received, clockOnly = false) => {
      const receivedMs = now();
      if (game !== null) throw new Error("this server runs no game");
      if (typeof name !== "string" || [...name].length > 64) throw new Error("bad name");
      roomName = decodeURIComponent(request.url.split("?")[0].slice(1));
      if (clockOnly) roomName = Symbol("a room of its own");
      if (!rooms.has(roomName)) rooms.set(roomName, new Room());
      room = rooms.get(roomName);
      player = room.join(link, name);
      const players = [...room.players.values()].map(({ id, name }) => [id, name]);
      link.send(WELCOME, VERSION, receivedMs, now(), RUN, player.id, players, "", false, 0, 0);
      room.catchUp(player);
    },
    [PING]: (number, holdMs = 0) => {
      const receivedMs = now();
      const reply = () => {
        link.send(PONG, number, receivedMs, now());
        link.ack();
      };
      setTimeout(reply, clamp(Number(holdMs), 0, 20));
    },
    [SEND]: (...fields) => room.relay(player, ...fields),
  });
  socket.on("close", () => {
    room?.leave(player, "left");
    if (room?.players.size === 0) rooms.delete(roomName);
  });
}

const server = new WebSocketServer({
  host: "127.0.0.1",
  port: Number(process.argv[2] ?? 8765),
  maxPayload: 1 << 20,
  handleProtocols: (offered) => offered.has(SUBPROTOCOL) && SUBPROTOCOL,
  verifyClient: ({ origin }, answer) => answer(origin === undefined, 403),
});
server.on("connection", serve);
server.on("listening", () => console.log(`ws://127.0.0.1:${server.address().port}`));

process.once("SIGTERM", () => {
  for (const socket of server.clients) socket.close(STOPPING, "the server is stopping");
  server.close();
});
