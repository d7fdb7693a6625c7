// The server's guards, and the `view` command.
import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";

import { folder, query, run, serve } from "./harness.js";

writeFileSync(join(folder, "hi.bin"), Buffer.from("01480169010a", "hex"));
run("import", "hi.bin", "-o", "hi.swodb");
const server = await serve(["view", "hi.swodb"]);
const { port, search, hostname } = new URL(server.url);

async function ask(path, { body, ...options } = {}) {
  const sent = request({ host: hostname, port, path, agent: false, ...options });
  const [response] = await once(sent.end(body), "response");
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

async function refusal(...args) {
  const { status, text } = await ask(...args);
  return `${status} ${JSON.parse(text).error?.code}`;
}

test("the address is on loopback, with a token that is new each time", async () => {
  assert.match(server.url, /^http:\/\/127\.0\.0\.1:\d+\/\?token=[0-9a-f]{32}$/);
  const other = await serve(["view"]);
  assert.equal(await refusal(`/${new URL(other.url).search}`), "403 bad_token");
  assert.equal(await other.stop(), 0);
});

test("nothing is served without the whole token", async () => {
  for (const path of [
    "/",
    "/app.js",
    "/app.css",
    "/icon.svg",
    "/api/state",
    "/api/files",
    "/api/view/console",
  ]) {
    assert.equal((await ask(path + search)).status, 200, path);
    for (const token of ["", "?token", "?token=", search.slice(0, -1), `${search}0`])
      assert.equal(await refusal(path + token), "403 bad_token", path + token);
  }
  assert.equal(await refusal("/api/events"), "403 bad_token");
  assert.equal(await refusal("/api/stop", { method: "POST" }), "403 bad_token");
});

test("the Host must be loopback, and the Origin our own", async () => {
  const withHeaders = (headers) => refusal(`/api/state${search}`, { headers });
  for (const host of ["example.test", "localhost.example.test", `127.0.0.1:${port}.example.test`])
    assert.equal(await withHeaders({ host }), "403 bad_host", host);
  for (const origin of [
    "null",
    "http://example.test",
    "http://127.0.0.1:1",
    `https://127.0.0.1:${port}`,
  ])
    assert.equal(await withHeaders({ origin }), "403 bad_origin", origin);
  const tunnelled = { host: "localhost:9000", origin: "http://localhost:9000" };
  assert.equal(await withHeaders(tunnelled), "200 undefined");
});

test("the page may load nothing from elsewhere, and may not be framed", async () => {
  const policy = (await ask(`/${search}`)).headers["content-security-policy"];
  assert.match(policy, /default-src 'none'.*frame-ancestors 'none'/);
  assert.doesNotMatch(policy, /unsafe|\*|https?:/);
});

test("a bad request gets an error that names it", async () => {
  const post = (path, body, headers) =>
    refusal(`/api/${path}${search}`, { method: "POST", body, headers });
  assert.equal(await post("plan", '{"settings": "fast"}'), "400 usage");
  assert.equal(await post("plan", "[1"), "400 usage");
  assert.equal(await post("plan", '{"settings": {"clock": 5}}'), "400 usage");
  assert.equal(await post("plan", '{"settings": {"clock": "fast"}}'), "400 bad_setting");
  assert.match(await post("open", '{"path": "hi.bin"}'), /^400 /);
  assert.equal(await refusal(`/api/stop${search}`), "404 no_route");
  assert.equal(await refusal(`/hi.bin${search}`), "404 no_route");
  assert.match((await ask(`/api/view/consol${search}`)).text, /did you mean 'console'/);
});

test("a request's body and head have limits, and the server outlives them", async () => {
  const post = (size, headers) => [
    `/api/plan${search}`,
    { method: "POST", body: "{}".padEnd(size), headers },
  ];
  const chunked = { "transfer-encoding": "chunked" };
  assert.equal(await refusal(...post(65536)), "200 undefined");
  assert.equal(await refusal(...post(65536, chunked)), "200 undefined");
  assert.equal(await refusal(...post(2, { "content-length": 65537 })), "413 too_large");
  await assert.rejects(ask(...post(65537, chunked)), { code: /ECONNRESET|EPIPE/ });

  const withCookies = (size) =>
    ask(`/api/state${search}`, { headers: { cookie: `a=${"b".repeat(size)}` } }).then(
      ({ status }) => status,
      () => 431, // the connection may close before the answer is read
    );
  assert.equal(await withCookies(140_000), 431);
  assert.equal(await withCookies(30_000), 200);
});

test("a view is what query prints", async () => {
  const answer = JSON.parse((await ask(`/api/view/console${search}&port=0`)).text);
  assert.equal(answer.lines[0].text, "Hi");
  assert.deepEqual(answer, query("console", "hi.swodb", "--port", "0"));
  const csv = await ask(`/api/view/packets${search}&format=csv`);
  assert.equal(csv.text, run("query", "packets", "--recording", "hi.swodb", "--csv"));
});

test("a missing file or a port in use ends the command, saying so", () => {
  assert.throws(() => run("view", "absent.swodb", "--no-open"), { status: 2, stdout: "" });
  assert.throws(() => run("view", "--no-open", "--port", port), { status: 3, stderr: /--port/ });
});
