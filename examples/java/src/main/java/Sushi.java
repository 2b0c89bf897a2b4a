import com.google.protobuf.ByteString;
import io.dgraph.DgraphClient;
import io.dgraph.DgraphGrpc;
import io.dgraph.DgraphProto.Mutation;
import io.dgraph.DgraphProto.Operation;
import io.dgraph.DgraphProto.Response;
import io.dgraph.Transaction;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import java.util.Map;

/** Who in San Francisco eats sushi, through dgraph4j. The argument is HOST:PORT. */
public final class Sushi {
  private static final String SCHEMA =
      """
      name: string @index(exact) .
      city: string @index(exact) .
      eats: [string] @index(exact) .""";

  private static final String PEOPLE =
      """
      [{"name": "Alice", "city": "San Francisco", "eats": ["sushi", "tacos"]},
       {"name": "Bob", "city": "San Francisco", "eats": ["tacos"]},
       {"name": "Carol", "city": "Tokyo", "eats": ["sushi"]},
       {"name": "Erin", "city": "San Francisco", "eats": ["sushi", "ramen"]}]""";

  private static final String QUERY =
      """
      query diners($city: string, $dish: string) {
        diners(func: eq(city, $city), orderasc: name) @filter(eq(eats, $dish)) { name }
      }""";

  private static void run(DgraphClient client) {
    client.alter(Operation.newBuilder().setSchema(SCHEMA).build());

    try (Transaction txn = client.newTransaction()) {
      txn.mutate(Mutation.newBuilder().setSetJson(ByteString.copyFromUtf8(PEOPLE)).build());
      txn.commit();
    }

    Map<String, String> variables = Map.of("$city", "San Francisco", "$dish", "sushi");
    Response reply = client.newReadOnlyTransaction().queryWithVars(QUERY, variables);
    System.out.println(reply.getJson().toStringUtf8());
  }

  public static void main(String[] arguments) {
    String address = arguments.length > 0 ? arguments[0] : "127.0.0.1:9080";
    ManagedChannel channel = ManagedChannelBuilder.forTarget(address).usePlaintext().build();
    try {
      run(new DgraphClient(DgraphGrpc.newStub(channel)));
    } finally {
      channel.shutdownNow();
    }
  }
}
