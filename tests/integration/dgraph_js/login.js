// Logging in through dgraph-js, over TLS, to a server whose tokens last a second.
const assert = require("node:assert/strict");
const { readFileSync } = require("node:fs");
const { test } = require("node:test");
const { setTimeout } = require("node:timers/promises");
const dgraph = require("dgraph-js");

test("a transaction goes on across a refreshed token", async () => {
  const credentials = dgraph.grpc.credentials.createSsl(readFileSync(process.env.HOPGRAPH_CA));
  const stub = new dgraph.DgraphClientStub(process.env.HOPGRAPH_GRPC, credentials);
  try {
    await assert.rejects(stub.login("groot", "a wrong guess"), /invalid username or password/);
    await stub.login("groot", process.env.HOPGRAPH_PASSWORD);
    const client = new dgraph.DgraphClient(stub);
    const txn = client.newTxn();
    const mutation = new dgraph.Mutation();
    mutation.setSetJson({ colour: "red" });
    await txn.mutate(mutation);
    await setTimeout(2100);
    const query = "{ q(func: has(colour)) { colour } }";
    assert.deepEqual((await txn.query(query)).getJson().q, [{ colour: "red" }]);
    await txn.commit();
    assert.deepEqual((await client.newTxn().query(query)).getJson().q, [{ colour: "red" }]);
  } finally {
    stub.close();
  }
});
