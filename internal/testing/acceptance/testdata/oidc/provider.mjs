// Runs oidc-provider on loopback with dynamic registration, PKCE and JWT access tokens.
// Usage: node provider.mjs NODE_MODULES RESOURCE KEY_PEM_FILE
import { createPrivateKey } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [modules, resource, keyFile] = process.argv.slice(2);
const { Provider } = await import(pathToFileURL(createRequire(modules + "/").resolve("oidc-provider")));
const scope = "lumics:read lumics:write";

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;
const provider = new Provider(issuer, {
  jwks: { keys: [createPrivateKey(readFileSync(keyFile)).export({ format: "jwk" })] },
  scopes: ["openid", ...scope.split(" ")],
  pkce: { required: () => true },
  features: {
    registration: { enabled: true },
    resourceIndicators: {
      enabled: true,
      getResourceServerInfo(_, asked) {
        if (asked !== resource) throw new Error(`unknown resource ${asked}`);
        return { scope, accessTokenFormat: "jwt" };
      },
    },
  },
});
server.on("request", provider.callback());
console.log(`issuer ${issuer}`);
