// A notes server on version 1 of MCP's TypeScript SDK. Its argument is the transport.

import { readFileSync } from "node:fs";
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js";
import { McpServer, ResourceTemplate } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";

/** @typedef {{ title: string }} Note */

function notesServer() {
  const server = new McpServer({ name: "notes", version: "1.0.0" });
  const schema = { title: z.string() };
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
  /** @type {import("express").Express} */
  const app = createMcpExpressApp();
  app.post("/mcp", async (request, response) => {
    const server = notesServer();
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    response.on("close", () => server.close());
    await server.connect(transport);
    await transport.handleRequest(request, response, request.body);
  });
  app.all("/mcp", (_request, response) => response.set("Allow", "POST").sendStatus(405));
  app.listen(8103, "127.0.0.1");
} else {
  await notesServer().connect(new StdioServerTransport());
}
