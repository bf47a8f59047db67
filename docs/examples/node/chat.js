// node chat.js URL [NAME]: sends each line that you type to the room; "/time" shows the clock.
import { createInterface } from "node:readline";
import { Client } from "./client.js";

const [url = "ws://127.0.0.1:8765/lobby", name = "node"] = process.argv.slice(2);
const client = new Client();

client.on("join", (id, name) => console.log(`${name} joined`));
client.on("leave", (id, reason) => console.log(`${client.players.get(id)} left: ${reason}`));
client.on("message", (sender, data) => {
  console.log(`${client.players.get(sender)}: ${JSON.stringify(data)}`);
});
client.on("close", (code, reason) => {
  console.log(`closed with code ${code} ${reason}`);
  process.exitCode = code === 1000 ? 0 : 1;
  process.stdin.destroy();
});

await client.connect(url, { name, token: process.env.GAME_NET_TOKEN });
console.log(`here: ${[...client.players.values()].join(", ")}`);

for await (const line of createInterface({ input: process.stdin })) {
  if (line === "/time") console.log(`${client.serverNow()} ± ${client.errorBoundMs} ms`);
  else client.send(line);
}
client.close();
