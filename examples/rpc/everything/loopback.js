// server-everything listens on every interface, and has no setting for that. This keeps it on 127.0.0.1.

import { Server } from "node:http";

const listen = Server.prototype.listen;
Object.assign(Server.prototype, {
  /** @type {(this: Server, port: string, listening: () => void) => Server} */
  listen(port, listening) {
    return listen.call(this, { port: Number(port), host: "127.0.0.1" }, listening);
  },
});
