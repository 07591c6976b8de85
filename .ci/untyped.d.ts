// The apps in examples/http and examples/rpc import these, which the linters do not install.
declare module "@modelcontextprotocol/*";
declare module "express-idempotency";
declare module "express-rate-limit";
declare module "express-validator";
declare module "jayson";
declare module "json-rpc-2.0";
declare module "oidc-provider";
declare module "passport";
declare module "passport-http-bearer";
declare module "zod";
