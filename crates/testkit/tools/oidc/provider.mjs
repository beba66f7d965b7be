// An OpenID provider on loopback. Its arguments are its port and the clients' callbacks. It signs with a new key at
// each start, and reads people's claims from people.json at each sign-in. Those of a person's `userinfo` stay out of
// the ID token.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { argv } from "node:process";
import Provider from "oidc-provider";

const [port, ...callbacks] = argv.slice(2);
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

const client = (id, grants) => ({ client_id: id, client_secret: `${id} +secret`, ...grants });
const forPeople = { redirect_uris: callbacks };
const forService = { grant_types: ["client_credentials"], redirect_uris: [], response_types: [] };

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [
    ...["paraf", "urn:paraf"].map(id => client(id, forPeople)),
    ...["billing", "brief", "personal", "unmapped"].map(id => client(id, forService)),
  ],
  jwks: { keys: [{ ...privateKey.export({ format: "jwk" }), kid: randomUUID() }] },
  cookies: { keys: [randomUUID()] },
  claims: { profile: ["name", "preferred_username", "groups"], email: ["email", "email_verified"] },
  conformIdTokenClaims: false,
  pkce: { required: (_, { clientId }) => clientId === "paraf" },
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: use => {
      const claims = JSON.parse(readFileSync("people.json", "utf8"))[sub];
      if (claims?.[use] === "fails") throw new Error(`no ${use}`);
      return { ...claims, ...claims?.[use], sub };
    },
  }),
  ttl: { ClientCredentials: (_, __, { clientId }) => (clientId === "brief" ? 1 : 600) },
  features: {
    clientCredentials: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo: (_, audience) => ({ audience, scope: "", accessTokenFormat: "jwt" }),
    },
  },
});
provider.listen(Number(port), "127.0.0.1");
