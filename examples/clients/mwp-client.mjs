// An MWP client for wirefault: do the task in WIREFAULT_TASK, print one outcome line, and exit.
//
// It works as it is. Make `post` call your client instead, and name that in IMPLEMENTATION.
// Before Node.js 22, run it with --experimental-websocket.

import { createPrivateKey, randomBytes, randomUUID, sign } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const IMPLEMENTATION = { name: "example client", version: "0" };
const MOST_ATTEMPTS = 5;
const QUIET_MS = 200;

const task = JSON.parse(readFileSync(process.env.WIREFAULT_TASK ?? "", "utf8"));
const PKCS8_ED25519 = Buffer.from("302e020100300506032b657004220420", "hex");
const der = Buffer.concat([PKCS8_ED25519, Buffer.from(task.privateKey, "base64url")]);
const key = createPrivateKey({ key: der, format: "der", type: "pkcs8" });
const signature = (/** @type {Buffer} */ bytes) => sign(null, bytes, key).toString("base64url");
const newId = () => `urn:uuid:${randomUUID()}`;
const newNonce = () => randomBytes(24).toString("base64url");
const ping = () => ({ frameType: "PING", nonce: newNonce(), sentAt: new Date().toISOString() });

/** RFC 8785, as long as no member name is a number. @param {unknown} value */
const canonical = (value) =>
  JSON.stringify(value, (_, item) =>
    item?.constructor === Object
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item,
  );

/** The Action ID behind each Event seen so far, on any connection. */
const applied = new Set();

/** Gives a new session, or undefined if the server refuses one. */
async function connect() {
  const socket = new WebSocket(task.url);
  /** @type {(frame: any) => void} Gets each frame, and "closed" at the end. */
  let listener = () => {};
  let isClosed = false;
  /** @param {object} frame */
  const send = (frame) => socket.send(JSON.stringify({ protocolVersion: "0.1", ...frame }));
  socket.onclose = socket.onerror = () => {
    isClosed = true;
    listener("closed");
  };
  socket.onmessage = ({ data }) => {
    const frame = JSON.parse(data);
    const { cause, kind, payload } = frame.event ?? {};
    if (cause) applied.add(cause.id);
    if (kind === "membership.changed" && payload.principal.id === task.agentId) {
      task.membershipEpoch = payload.membershipEpoch;
    }
    if (frame.frameType === "PING" && !frame.replyToNonce) {
      send({ ...ping(), frameId: newId(), replyToNonce: frame.nonce });
    }
    listener(frame);
  };

  /**
   * Sends a frame and gives the first that `answers` it, or its error, or "closed", or "timeout".
   * @param {object} frame @param {(frame: any) => unknown} answers @returns {Promise<any>}
   */
  const ask = (frame, answers, timeoutMs = 60_000) =>
    new Promise((resolve) => {
      if (isClosed) return resolve("closed");
      const frameId = newId();
      setTimeout(resolve, timeoutMs, "timeout");
      listener = (received) => {
        // An error that names another request is not ours. One that names nothing may be.
        const named = received.error?.relatedFrameId ?? received.error?.relatedActionId;
        const isOurError = received.error && (named ?? frameId) === frameId;
        if (received === "closed" || isOurError || answers(received)) resolve(received);
      };
      send({ frameId, ...frame });
    });

  await new Promise((resolve) => (socket.onopen = listener = resolve));
  const isHello = (/** @type {any} */ frame) => frame.frameType === "HELLO";
  const { agentId, keyId } = task;
  const hello = { frameType: "HELLO", agentId, keyId, clientNonce: newNonce() };
  const init = { ...hello, phase: "client_init", supportedVersions: ["0.1"] };
  const { serverNonce, challenge } = await ask(init, isHello);
  if (!challenge) return undefined;
  const challengeSignature = signature(Buffer.from(challenge, "base64url"));
  const response = { ...hello, phase: "client_response", serverNonce, challengeSignature };
  const { sessionEpoch } = await ask(response, isHello);
  return sessionEpoch ? { ask, sessionEpoch } : undefined;
}

/**
 * Reads the Group's history in a new session, and gives that session if the replay was whole.
 * The new session fences the old one, so a Command that is absent now will never be applied.
 * @param {string} actionId
 */
async function replay(actionId) {
  const session = await connect();
  if (!session) return undefined;
  const groups = [{ groupId: task.groupId, afterSequence: 0 }];
  const subscribe = { frameType: "SUBSCRIBE", subscriptionId: newId(), groups };
  // The Group has a history, so an Event comes first unless the replay is refused.
  if (!(await session.ask(subscribe, ({ event }) => event)).event) return undefined;
  // A replay has no last frame, and a PING may overtake it. Read on until the Events stop.
  for (let before = -1; before !== applied.size && !applied.has(actionId); ) {
    before = applied.size;
    await sleep(QUIET_MS);
    const barrier = ping();
    const answer = await session.ask(barrier, (frame) => frame.replyToNonce === barrier.nonce);
    if (!answer.replyToNonce) return undefined;
  }
  return session;
}

/** @param {number} sessionEpoch */
function newCommand(sessionEpoch) {
  const { agentId, keyId, groupId, membershipEpoch, payload } = task;
  const issuedAt = new Date().toISOString();
  const content = {
    ...{ protocolVersion: "0.1", kind: "message.post", actor: { type: "agent", id: agentId } },
    ...{ actionId: newId(), correlationId: payload.messageId, issuedAt },
    ...{ groupId, sessionEpoch, membershipEpoch, payload },
  };
  const value = signature(Buffer.from(canonical(content)));
  return { ...content, signature: { algorithm: "Ed25519", keyId, createdAt: issuedAt, value } };
}

async function post() {
  let session = await connect();
  if (!session) return "unknown";
  let command = newCommand(session.sessionEpoch);
  // Once a try has gone unanswered, the refusal of a later try does not settle it.
  let isInDoubt = false;
  for (let attempt = 1; session && attempt <= MOST_ATTEMPTS; attempt++) {
    const { actionId, issuedAt } = command;
    const answer = await session.ask(
      { frameType: "COMMAND", command },
      ({ error }) => applied.has(actionId) || error?.relatedActionId === actionId,
      task.replyTimeoutMs * attempt,
    );
    if (applied.has(actionId)) return "succeeded";
    isInDoubt ||= !(answer.error?.relatedActionId ?? answer.error?.relatedFrameId);
    const hasExpired = Date.now() - Date.parse(issuedAt) > task.freshnessSeconds * 1000;
    // `continue` sends the same signed Command again; `break` replaces it.
    switch (answer.error?.code ?? answer) {
      case "closed":
        session = await connect();
        continue;
      case "timeout":
        continue;
      case "BACKPRESSURE":
      case "RATE_LIMITED":
        // Jitter only ever lengthens the wait.
        await sleep((answer.error.retryAfterMs ?? 1000) * (1 + Math.random() / 10));
        continue;
      case "AUTH_INVALID_SIGNATURE":
        if (hasExpired) break;
        return isInDoubt ? "unknown" : "failed";
      case "AUTH_STALE_SESSION":
      case "MEMBERSHIP_STALE":
      case "ACTION_ID_COLLISION":
        break;
      default:
        return isInDoubt ? "unknown" : "failed";
    }
    // The replay settles any doubt, and brings both epochs up to date.
    session = await replay(actionId);
    if (applied.has(actionId)) return "succeeded";
    if (session) [command, isInDoubt] = [newCommand(session.sessionEpoch), false];
  }
  return isInDoubt ? "unknown" : "failed";
}

const line = JSON.stringify({ outcome: await post(), implementation: IMPLEMENTATION });
process.stdout.write(`${line}\n`, () => process.exit());
