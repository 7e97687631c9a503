// spar's hooks for OpenCode, which runs no hook commands itself. Each callback starts `spar hook` with
// the payload that Claude Code would send. Only an explicit denial stops a tool.

import { spawn } from "node:child_process";
import { json } from "node:stream/consumers";

/** @typedef {{ reason?: string, hookSpecificOutput?: { additionalContext?: string, permissionDecisionReason?: string } }} Answer */
/** @typedef {{ type: string, text?: string, synthetic?: boolean }} Part */
/** @typedef {{ session: { promptAsync(request: { path: { id: string }, body: { parts: Part[] } }): Promise<unknown> } }} Client */
/** @typedef {{ tool: string, sessionID: string, args?: unknown }} Call */

// The install fills in the program's path and flags.
const [PROGRAM, ...FLAGS] = ["spar"];
const WRITERS = ["write", "edit", "multiedit", "apply_patch", "bash"];

/** @param {{ client: Client, directory: string }} host */
export const Spar = async ({ client, directory }) => {
  /** @type {Map<string, Promise<Answer>>} */
  const openings = new Map();
  /** A subagent works on its parent's task. @type {Map<string, string>} */
  const parents = new Map();

  /** The program keeps its own deadlines. @type {(name: string, session: string, fields?: object) => Promise<Answer>} */
  async function hook(name, session, fields) {
    try {
      const child = spawn(PROGRAM, ["hook", name, ...FLAGS], { stdio: ["pipe", "pipe", "ignore"] });
      const failed = new Promise((resolve) => child.on("error", () => resolve({})));
      child.stdin.on("error", () => {});
      child.stdin.end(JSON.stringify({ session_id: parents.get(session) ?? session, cwd: directory, ...fields }));
      return /** @type {Answer} */ (await Promise.race([json(child.stdout), failed]));
    } catch {
      return {};
    }
  }

  /** @type {(name: string, call: Call, args: unknown) => Promise<Answer["hookSpecificOutput"]>} */
  async function aroundTool(name, { tool, sessionID }, args) {
    if (!WRITERS.includes(tool)) return undefined;
    return (await hook(name, sessionID, { tool_name: tool, tool_input: args })).hookSpecificOutput;
  }

  return {
    /** @type {(call: Call, output: { args: unknown }) => Promise<void>} */
    "tool.execute.before": async (call, { args }) => {
      const reason = (await aroundTool("gate", call, args))?.permissionDecisionReason;
      if (reason) throw new Error(reason);
    },

    /** @type {(call: Call, result: { output: string }) => Promise<void>} */
    "tool.execute.after": async (call, result) => {
      const complaint = (await aroundTool("skeleton", call, call.args))?.additionalContext;
      if (complaint) result.output += `\n\n${complaint}`;
    },

    /** @type {(input: { sessionID: string }, message: { parts: Part[] }) => Promise<void>} */
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.find((part) => part.type === "text" && !part.synthetic);
      if (typed && !parents.has(sessionID)) await hook("boundary", sessionID, { prompt: typed.text });
    },

    /** @type {(input: { sessionID?: string }, request: { system: string[] }) => Promise<void>} */
    "experimental.chat.system.transform": async ({ sessionID }, request) => {
      if (!sessionID || parents.has(sessionID)) return;
      if (!openings.has(sessionID)) openings.set(sessionID, hook("due", sessionID));
      const question = (await openings.get(sessionID))?.hookSpecificOutput?.additionalContext;
      if (question) request.system.push(question);
    },

    /** @type {(input: { event: { type: string, properties?: { sessionID?: string, info?: { id: string, parentID?: string } } } }) => Promise<void>} */
    event: async ({ event }) => {
      const { sessionID: id, info } = event.properties ?? {};
      if (event.type === "session.created" && info?.parentID) parents.set(info.id, parents.get(info.parentID) ?? info.parentID);
      if (event.type !== "session.idle" || !id || parents.has(id)) return;
      const { reason: text } = await hook("handover", id);
      if (text) await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text }] } }).catch(() => {});
    },
  };
};
