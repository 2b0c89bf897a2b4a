// Transactions through dgraph-js, against the gRPC address in HOPGRAPH_GRPC. Drops all data.
const assert = require("node:assert/strict");
const { test } = require("node:test");
const dgraph = require("dgraph-js");

// Runs `body` with a client of an empty database.
function withClient(name, body) {
  test(name, async () => {
    const stub = new dgraph.DgraphClientStub(process.env.HOPGRAPH_GRPC);
    try {
      const client = new dgraph.DgraphClient(stub);
      const drop = new dgraph.Operation();
      drop.setDropAll(true);
      await client.alter(drop);
      const declare = new dgraph.Operation();
      declare.setSchema("email: string @index(exact) @upsert .\nbalance: int .");
      await client.alter(declare);
      await body(client);
    } finally {
      stub.close();
    }
  });
}

function set(txn, object, commitNow = false) {
  const mutation = new dgraph.Mutation();
  mutation.setSetJson(object);
  mutation.setCommitNow(commitNow);
  return txn.mutate(mutation);
}

async function balances(txn, email = "ann") {
  const query = "query q($email: string) { q(func: eq(email, $email)) { balance } }";
  const reply = await txn.queryWithVars(query, { $email: email });
  return reply.getJson().q.map((node) => node.balance);
}

async function addAnn(client) {
  const reply = await set(client.newTxn(), { uid: "_:ann", email: "ann", balance: 1 }, true);
  return reply.getUidsMap().get("ann");
}

withClient("only a transaction sees its writes, until it commits", async (client) => {
  const txn = client.newTxn();
  await set(txn, { email: "ann", balance: 1 });
  assert.deepEqual(await balances(txn), [1]);
  assert.deepEqual(await balances(client.newTxn()), []);
  await txn.commit();
  assert.deepEqual(await balances(client.newTxn({ readOnly: true, bestEffort: true })), [1]);
});

withClient("a transaction keeps its snapshot", async (client) => {
  const uid = await addAnn(client);
  const reader = client.newTxn({ readOnly: true });
  assert.deepEqual(await balances(reader), [1]);
  await set(client.newTxn(), { uid, balance: 2 }, true);
  assert.deepEqual(await balances(reader), [1]);
  assert.deepEqual(await balances(client.newTxn()), [2]);
});

withClient("the second writer of a value is aborted", async (client) => {
  const uid = await addAnn(client);
  const [first, second] = [client.newTxn(), client.newTxn()];
  await set(first, { uid, balance: 2 });
  await set(second, { uid, balance: 3 });
  await first.commit();
  await assert.rejects(second.commit(), (error) => error === dgraph.ERR_ABORTED);
  assert.deepEqual(await balances(client.newTxn()), [2]);
});

withClient("a discarded transaction leaves nothing", async (client) => {
  const txn = client.newTxn();
  await set(txn, { email: "ann", balance: 1 });
  await txn.discard();
  assert.deepEqual(await balances(client.newTxn()), []);
});

withClient("racing upserts make one node", async (client) => {
  const upsert = () => {
    const mutation = new dgraph.Mutation();
    mutation.setSetNquads('uid(v) <email> "ann" .\nuid(v) <balance> "5" .');
    const request = new dgraph.Request();
    request.setQuery('{ v as var(func: eq(email, "ann")) }');
    request.addMutations(mutation);
    request.setCommitNow(true);
    return client.newTxn().doRequest(request);
  };
  await Promise.all(Array.from({ length: 16 }, upsert));
  assert.deepEqual(await balances(client.newTxn()), [5]);
});

withClient("a malformed query is an error but no abort", async (client) => {
  await assert.rejects(client.newTxn().query("{ q(func: "), /line 1/);
});
