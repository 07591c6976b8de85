// The apps in examples/http import these, which the linters do not install.
declare module "express-idempotency";
declare module "express-rate-limit";
declare module "express-validator";
declare module "oidc-provider";
declare module "passport";
declare module "passport-http-bearer";
