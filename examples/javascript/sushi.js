// Who in San Francisco eats sushi, through dgraph-js. Usage: node sushi.js [HOST:PORT]
const dgraph = require("dgraph-js");

const schema = `
  name: string @index(exact) .
  city: string @index(exact) .
  eats: [string] @index(exact) .`;

const people = [
  { name: "Alice", city: "San Francisco", eats: ["sushi", "tacos"] },
  { name: "Bob", city: "San Francisco", eats: ["tacos"] },
  { name: "Carol", city: "Tokyo", eats: ["sushi"] },
  { name: "Erin", city: "San Francisco", eats: ["sushi", "ramen"] },
];

const query = `query diners($city: string, $dish: string) {
  diners(func: eq(city, $city), orderasc: name) @filter(eq(eats, $dish)) { name }
}`;

async function run(client) {
  const operation = new dgraph.Operation();
  operation.setSchema(schema);
  await client.alter(operation);

  const txn = client.newTxn();
  try {
    const mutation = new dgraph.Mutation();
    mutation.setSetJson(people);
    await txn.mutate(mutation);
    await txn.commit();
  } finally {
    await txn.discard();
  }

  const variables = { $city: "San Francisco", $dish: "sushi" };
  const reply = await client.newTxn({ readOnly: true }).queryWithVars(query, variables);
  console.log(JSON.stringify(reply.getJson()));
}

const stub = new dgraph.DgraphClientStub(process.argv[2] ?? "127.0.0.1:9080");
run(new dgraph.DgraphClient(stub)).finally(() => stub.close());
