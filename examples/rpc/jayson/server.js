// A server on jayson. Its argument is the transport; the library has no stdio, so that loop is ours.

import { createInterface } from "node:readline";
import jayson from "jayson";

/** @type {(terms: number[], callback: (error: null, sum: number) => void) => void} */
const add = (terms, callback) => callback(null, terms[0] + terms[1]);
const server = new jayson.Server({ add });

/** @type {(error?: object, success?: object) => void} */
const print = (error, success) => {
  if (error ?? success) console.log(JSON.stringify(error ?? success));
};

if (process.argv[2] === "http") {
  server.http().listen(Number(process.env.PORT), "127.0.0.1");
} else {
  for await (const line of createInterface(process.stdin)) server.call(line, print);
}
