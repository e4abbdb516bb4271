// Just enough of ClickHouse's HTTP interface for the Go driver, over the engine
// in the package chdb. For tests only: it checks no password.
// Usage: node chdb.cjs PACKAGE PORT
const { writeFileSync } = require("node:fs");
const { createServer } = require("node:http");
const { buffer } = require("node:stream/consumers");

const [, , chdb, port] = process.argv;
const session = new (require(chdb).Session)("data");

/** @type {(sql: string) => Promise<Uint8Array>} */
const run = async (sql) => (await session.queryAsync(sql, { format: "Native" })).bytes();

/** @type {(params: URLSearchParams, body: Buffer) => Promise<Uint8Array>} */
async function answer(params, body) {
  await run(`USE \`${params.get("database") ?? "default"}\``);
  const insert = params.get("query");
  if (insert) {
    writeFileSync("block", body);
    return run(insert.replace(/FORMAT Native\s*$/, "FROM INFILE 'block' FORMAT Native"));
  }
  return body.toString().startsWith("SELECT displayName()") ? hello() : run(body.toString());
}

// The driver reads this one block as the TCP protocol frames it. Revision 0 in
// it makes the driver expect plain Native blocks from then on.
function hello() {
  const text = (/** @type {string} */ s) => [s.length, ...Buffer.from(s)];
  const column = (/** @type {string} */ type, /** @type {number[]} */ data) => [...text("x"), ...text(type), 0, ...data];
  return Uint8Array.from([
    ...[1, 0, 2, 255, 255, 255, 255, 0], // block info
    ...[4, 1], // columns, rows
    ...column("String", text("chdb")),
    ...column("String", text(session.query("SELECT version()", "TSV").trim())),
    ...column("UInt32", [0, 0, 0, 0]),
    ...column("String", text("UTC")),
  ]);
}

// The one session has one current database, so requests take turns.
let turn = Promise.resolve();
createServer(async (request, response) => {
  const body = await buffer(request);
  turn = turn
    .then(() => answer(new URL(request.url ?? "", "http://localhost").searchParams, body))
    .then(
      (bytes) => void response.end(bytes),
      (error) => void response.writeHead(500, { "X-ClickHouse-Exception-Code": error.clickhouseCode ?? 0 }).end(error.message),
    );
}).listen(Number(port), "127.0.0.1");
