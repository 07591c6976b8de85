// A notes server on version 2 of MCP's TypeScript SDK. Its argument is the transport.

import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { localhostHostValidation, localhostOriginValidation, toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer, ResourceTemplate } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

/** @typedef {{ title: string }} Note */

function notesServer() {
  const server = new McpServer({ name: "notes", version: "1.0.0" });
  const schema = z.object({ title: z.string() });
  // The file of the note "lost" does not exist, so that call throws.
  server.registerTool("read_note", { inputSchema: schema }, (/** @type {Note} */ { title }) => ({
    content: [{ type: "text", text: title === "lost" ? readFileSync("/var/lib/notes/lost.txt", "utf8") : "A note" }],
  }));
  server.registerPrompt("summarize", { argsSchema: schema }, (/** @type {Note} */ { title }) => ({
    messages: [{ role: "user", content: { type: "text", text: `Summarize the note ${title}` } }],
  }));
  const notes = new ResourceTemplate("notes://titles/{title}", { list: undefined });
  server.registerResource("note", notes, {}, (/** @type {URL} */ uri) => ({
    contents: [{ uri: uri.href, text: "A note" }],
  }));
  return server;
}

if (process.argv[2] === "http") {
  const guards = [localhostHostValidation(), localhostOriginValidation()];
  const handle = toNodeHandler(createMcpHandler(notesServer));
  createServer((request, response) => {
    if (guards.every((allows) => allows(request, response))) handle(request, response);
  }).listen(Number(process.env.PORT), "127.0.0.1");
} else {
  serveStdio(notesServer);
}
