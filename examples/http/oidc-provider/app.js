// An OAuth 2.0 authorization server for two machine clients, on oidc-provider.

import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";

/** @import { AddressInfo } from "node:net" */

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const url = `http://127.0.0.1:${/** @type {AddressInfo} */ (server.address()).port}`;

const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const provider = new Provider(url, {
  clients: ["ada", "ben"].map((name) => ({
    client_id: name,
    client_secret: `${name}-test-client-secret`,
    grant_types: ["client_credentials"],
    redirect_uris: [],
    response_types: [],
  })),
  cookies: { keys: ["planted-cookie-key-51c2e07a"] },
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  features: {
    clientCredentials: { enabled: true },
    devInteractions: { enabled: false },
    introspection: { enabled: true },
    revocation: { enabled: true },
  },
});
server.on("request", provider.callback());

const client = await provider.Client.find("ada");
const issueToken = () => new provider.ClientCredentials({ client }).save();
const routes = {
  "POST /token/introspection": { form: { token: await issueToken() } },
  "POST /token/revocation": { form: { token: await issueToken() } },
};
console.log(JSON.stringify({ url, routes }));
