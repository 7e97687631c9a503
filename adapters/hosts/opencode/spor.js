// Spor's hooks for OpenCode, which runs no hook commands itself. Each callback starts the hook program
// with the payload that Claude Code would send. Whatever goes wrong, the session carries on.

import { execFile } from "node:child_process";
import { mkdir, readdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { env } from "node:process";

/** @typedef {{ type: string, id?: string, messageID?: string, sessionID?: string, text?: string, synthetic?: boolean }} Part */
/** @typedef {{ info: { role: string, summary?: unknown }, parts: Part[] }} Message */
/** @typedef {{ session: { messages(request: { path: { id: string } }): Promise<{ data?: Message[] }> } }} Client */
/** @typedef {{ type: string, properties: { sessionID?: string, info?: { id: string, parentID?: string } } }} BusEvent */

// The install fills in the program's path and flags.
const [PROGRAM, ...FLAGS] = ["spor-hook"];
const TIMEOUT_MS = 10_000;
const QUIET_SECONDS = 900;
const KEEP_TRANSCRIPTS_MS = 7 * 24 * 60 * 60 * 1000;
const WATCHED_TOOLS = new Set(["write", "edit", "multiedit", "apply_patch", "bash"]);
const TRANSCRIPTS = join(env.XDG_CACHE_HOME || join(homedir(), ".cache"), "spor", "opencode");

/**
 * Resolves to the context that the hook wants shown, or to "".
 * @param {string} event
 * @param {object} payload
 * @param {string[]} flags
 * @returns {Promise<string>}
 */
function callHook(event, payload, flags = []) {
  return new Promise((resolve) => {
    const child = execFile(PROGRAM, [event, ...FLAGS, ...flags], { timeout: TIMEOUT_MS }, (_, stdout) => resolve(stdout));
    child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
  })
    .then((answer) => JSON.parse(answer).hookSpecificOutput.additionalContext)
    .catch(() => "");
}

/** @param {Part[]} parts */
function spoken(parts) {
  return parts.filter((part) => part.type === "text" && !part.synthetic);
}

/**
 * OpenCode keeps sessions in a database, and the distiller reads a file after OpenCode has gone.
 * @param {string} session
 * @param {Message[]} messages
 */
async function saveTranscript(session, messages) {
  await mkdir(TRANSCRIPTS, { recursive: true, mode: 0o700 });
  const file = join(TRANSCRIPTS, `${encodeURIComponent(session)}.json`);
  const said = messages.map(({ info, parts }) => ({
    info: { role: info.role, summary: info.summary === true },
    parts: spoken(parts),
  }));
  await writeFile(`${file}.new`, JSON.stringify({ messages: said }), { mode: 0o600 });
  await rename(`${file}.new`, file);
  return file;
}

async function removeOldTranscripts() {
  for (const name of await readdir(TRANSCRIPTS)) {
    const file = join(TRANSCRIPTS, name);
    if (Date.now() - (await stat(file)).mtimeMs > KEEP_TRANSCRIPTS_MS) await rm(file);
  }
}

/** @param {{ client: Client, directory: string }} host */
export const Spor = async ({ client, directory }) => {
  /** @type {Map<string, Promise<string>>} */
  const briefings = new Map();
  /** @type {Map<string, Promise<string | undefined>>} */
  const transcripts = new Map();
  const subagents = new Set();

  /** @type {(event: string, session: string, fields: object, flags?: string[]) => Promise<string>} */
  const hook = (event, session, fields, flags) => callHook(event, { session_id: session, cwd: directory, ...fields }, flags);

  /** A resumed session announces nothing, so each is briefed at first sight. @param {string} session */
  function briefing(session, source = "startup") {
    const text = briefings.get(session) ?? hook("session-start", session, { source });
    briefings.set(session, text);
    return text;
  }

  /** @param {string} session */
  async function endTurn(session) {
    // Without a briefing Spor is off in this repo, and keeps nothing of the session.
    if (subagents.has(session) || !(await briefings.get(session))) return undefined;
    const { data } = await client.session.messages({ path: { id: session } });
    if (!data) return undefined;
    const file = await saveTranscript(session, data);
    await hook("distill", session, { transcript_path: file }, ["--debounce", String(QUIET_SECONDS)]);
    return file;
  }

  return {
    /** @type {(input: { sessionID?: string }, output: { system: string[] }) => Promise<void>} */
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const text = sessionID && (await briefing(sessionID));
      if (text) system.push(text);
    },

    /** @type {(input: { sessionID: string }, output: { parts: Part[] }) => Promise<void>} */
    "chat.message": async ({ sessionID }, { parts }) => {
      // The digest leaves out what the briefing has shown, so the briefing comes first.
      await briefing(sessionID);
      const prompt = spoken(parts).map((part) => part.text);
      const text = await hook("prompt-context", sessionID, { prompt: prompt.join("\n") });
      const last = parts.at(-1);
      // A part without these ids fails the whole prompt.
      if (text && last?.id) {
        parts.push({ id: `${last.id}spor`, sessionID, messageID: last.messageID, type: "text", text, synthetic: true });
      }
    },

    /** @type {(input: { tool: string, sessionID: string, args: unknown }, output: { output: string }) => Promise<void>} */
    "tool.execute.after": async ({ tool, sessionID, args }, output) => {
      const text = WATCHED_TOOLS.has(tool) && (await hook("post-tool", sessionID, { tool_name: tool, tool_input: args }));
      if (text) output.output += `\n\n${text}`;
    },

    /** @type {(input: { event: BusEvent }) => Promise<void>} */
    event: async ({ event: { type, properties } }) => {
      const session = properties?.sessionID ?? properties?.info?.id;
      if (!session) return;
      if (type === "session.created" && properties.info?.parentID) subagents.add(session);
      if (type === "session.compacted" && briefings.delete(session)) await briefing(session, "compact");
      if (type === "session.idle") {
        const earlier = transcripts.get(session) ?? Promise.resolve(undefined);
        const saved = earlier.then(async (file) => (await endTurn(session).catch(() => undefined)) ?? file);
        transcripts.set(session, saved);
        await saved;
      }
    },

    dispose: async () => {
      for (const [session, saved] of transcripts) {
        const file = await saved;
        if (file) await hook("distill", session, { transcript_path: file });
      }
      await removeOldTranscripts().catch(() => {});
    },
  };
};
