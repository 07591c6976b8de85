// A server on json-rpc-2.0. Its argument is the transport: Express as in the README, or a loop of ours.

import { createInterface } from "node:readline";
import express from "express";
import { JSONRPCServer } from "json-rpc-2.0";

const server = new JSONRPCServer();
server.addMethod("add", (/** @type {number[]} */ terms) => terms[0] + terms[1]);

if (process.argv[2] === "http") {
  const app = express();
  app.use(express.json());
  app.post("/", async (request, response) => {
    const answer = await server.receive(request.body);
    if (answer) response.json(answer);
    else response.sendStatus(204);
  });
  app.listen(Number(process.env.PORT), "127.0.0.1");
} else {
  for await (const line of createInterface(process.stdin)) {
    const answer = await server.receiveJSON(line);
    if (answer) console.log(JSON.stringify(answer));
  }
}
