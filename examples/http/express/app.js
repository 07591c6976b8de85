// A notes API on Express, with the usual middleware.

import express from "express";
import { getSharedIdempotencyService, idempotency } from "express-idempotency";
import { rateLimit } from "express-rate-limit";
import { body, matchedData, validationResult } from "express-validator";
import createError from "http-errors";
import passport from "passport";
import { Strategy as BearerStrategy } from "passport-http-bearer";

/** @import { ErrorRequestHandler, NextFunction, Response } from "express" */
/** @typedef {import("express").Request & { user?: string }} Request */
/** @typedef {(request: Request, response: Response, next: NextFunction) => void} Middleware */

const tokens = new Map([
  ["ada-test-token-0123456789", "ada"],
  ["ben-test-token-0123456789", "ben"],
]);
const notes = [
  { id: 1, owner: "ada", title: "first" },
  { id: 2, owner: "ben", title: "second" },
];

/** @param {Request} request */
const notesOf = (request) => notes.filter((note) => note.owner === request.user);

/** @type {(token: string, done: (error: null, user: string | false) => void) => void} */
const verifyToken = (token, done) => done(null, tokens.get(token) ?? false);
passport.use(new BearerStrategy(verifyToken));

/** @type {Middleware} */
const refuseInvalid = (request, _response, next) => {
  const errors = validationResult(request);
  next(errors.isEmpty() ? undefined : createError(422, "Invalid note", { errors: errors.array() }));
};

/** @type {Middleware} */
const scopeKey = (request, _response, next) => {
  const key = request.get("idempotency-key");
  if (key) request.headers["idempotency-key"] = `${request.user}:${key}`;
  next();
};

/** @type {ErrorRequestHandler} */
const sendError = (error, _request, response, next) => {
  if (response.headersSent) return next(error);
  const message = error.expose ? error.message : "Something went wrong";
  response.status(error.status ?? 500).json({ message, errors: error.errors });
};

const app = express();
app.disable("x-powered-by");
app.use(express.json());
app.use(passport.authenticate("bearer", { session: false, failWithError: true }));

app.get("/notes", (request, response) => response.json(notesOf(request)));

app.post(
  "/notes",
  body("title").isString().isLength({ min: 1, max: 100 }),
  body("stars").optional().isInt({ min: 0, max: 5 }),
  refuseInvalid,
  scopeKey,
  idempotency(),
  (/** @type {Request} */ request, response) => {
    if (getSharedIdempotencyService().isHit(request)) return;
    const note = { id: notes.length + 1, owner: request.user, ...matchedData(request) };
    notes.push(note);
    response.status(201).json(note);
  },
);

app.get("/notes/:id", (request, response) => {
  const note = notesOf(request).find(({ id }) => id === Number(request.params.id));
  if (!note) throw createError(404, `No note ${request.params.id}`);
  response.json(note);
});

app.get("/count", rateLimit({ windowMs: 2000, limit: 5 }), (request, response) =>
  response.json({ count: notesOf(request).length }),
);

app.use((_request, _response, next) => next(createError(404)));
app.use(sendError);
app.listen(Number(process.env.PORT), "127.0.0.1");
