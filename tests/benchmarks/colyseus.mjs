// The herd game on Colyseus.
// `serve WILD` speaks as servers.py does, and `load PORT CLIENTS` plays.
import { createInterface } from "node:readline";
import { Room, Server } from "@colyseus/core";
import { schema, t } from "@colyseus/schema";
import { Client } from "@colyseus/sdk";
import { WebSocketTransport } from "@colyseus/ws-transport";

const HZ = 30, SPEED = 200;
const [mode, first, second] = process.argv.slice(2);
const heading = (n) => [Math.cos(n + 0.5), Math.sin(n + 0.5)];

const fields = { id: t.uint16(), x: t.float32(), y: t.float32(), angle: t.float32() };
const Beast = schema({ ...fields, hp: t.uint8(), score: t.uint16() }, "Beast");
const State = schema({ beasts: t.map(Beast) }, "State");

function move(beast, [dx, dy]) {
  beast.x = (beast.x + (dx * SPEED) / HZ + 2000) % 2000;
  beast.y = (beast.y + (dy * SPEED) / HZ + 2000) % 2000;
}

class Herd extends Room {
  maxClients = 16;
  onCreate() {
    this.state = new State();
    this.patchRate = 1000 / HZ;
    const wild = Array.from({ length: Number(first) }, (_, n) => [this.add(`${n}`), heading(n)]);
    this.setSimulationInterval(() => wild.forEach((mover) => move(...mover)), 1000 / HZ);
    this.onMessage(0, (client, input) => move(this.state.beasts.get(client.sessionId), input));
  }
  onJoin(client) {
    this.add(client.sessionId);
  }
  add(key) {
    const id = this.state.beasts.size;
    const beast = new Beast({ id, x: (id * 61.3) % 2000, y: 900, angle: 1, hp: 100, score: 0 });
    this.state.beasts.set(key, beast);
    return beast;
  }
}

if (mode === "serve") {
  const transport = new WebSocketTransport();
  const server = new Server({ transport, greet: false });
  const sockets = [];
  server.define("herd", Herd);
  await server.listen(0, "127.0.0.1");
  transport.server.on("connection", (socket) => sockets.push(socket));
  console.log(transport.server.address().port);
  for await (const _ of createInterface({ input: process.stdin })) {
    const { user, system } = process.cpuUsage();
    const bytes = sockets.reduce((sum, socket) => sum + socket.bytesWritten, 0);
    console.log(JSON.stringify([(user + system) / 1e6, bytes]));
  }
} else {
  for (let n = 0; n < Number(second); n++) {
    const room = await new Client(`ws://127.0.0.1:${first}`).joinOrCreate("herd");
    setInterval(() => room.send(0, heading(n)), 1000 / HZ);
  }
  console.log("ready");
}
