// Drives an MCP server with the official SDK's client.
// Usage: node client.mjs <program> [arguments] < calls.json
// Reads a list of {name, arguments}, and prints {tools, results}.

import process from "node:process";
import { json } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, ...args] = process.argv.slice(2);
const calls = /** @type {{name: string, arguments: Record<string, unknown>}[]} */ (await json(process.stdin));
const env = /** @type {Record<string, string>} */ (process.env);

const client = new Client({ name: "spor-tests", version: "1" });
await client.connect(new StdioClientTransport({ command, args, env }));
const { tools } = await client.listTools();
const results = [];
for (const call of calls) {
  results.push(await client.callTool(call));
}
await client.close();
process.stdout.write(JSON.stringify({ tools, results }));
