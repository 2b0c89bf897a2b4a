// Who in San Francisco eats sushi, through dgo. Usage: go run . [HOST:PORT]
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/dgraph-io/dgo/v250"
	"github.com/dgraph-io/dgo/v250/protos/api"
)

const schema = `
	name: string @index(exact) .
	city: string @index(exact) .
	eats: [string] @index(exact) .`

const people = `[
	{"name": "Alice", "city": "San Francisco", "eats": ["sushi", "tacos"]},
	{"name": "Bob", "city": "San Francisco", "eats": ["tacos"]},
	{"name": "Carol", "city": "Tokyo", "eats": ["sushi"]},
	{"name": "Erin", "city": "San Francisco", "eats": ["sushi", "ramen"]}]`

const query = `query diners($city: string, $dish: string) {
	diners(func: eq(city, $city), orderasc: name) @filter(eq(eats, $dish)) { name }
}`

func run(ctx context.Context, address string) error {
	client, err := dgo.Open("dgraph://" + address)
	if err != nil {
		return err
	}
	defer client.Close()

	if err := client.Alter(ctx, &api.Operation{Schema: schema}); err != nil {
		return err
	}

	txn := client.NewTxn()
	defer txn.Discard(ctx)
	if _, err := txn.Mutate(ctx, &api.Mutation{SetJson: []byte(people)}); err != nil {
		return err
	}
	if err := txn.Commit(ctx); err != nil {
		return err
	}

	variables := map[string]string{"$city": "San Francisco", "$dish": "sushi"}
	reply, err := client.NewReadOnlyTxn().QueryWithVars(ctx, query, variables)
	if err != nil {
		return err
	}
	fmt.Println(string(reply.Json))
	return nil
}

func main() {
	address := "127.0.0.1:9080"
	if len(os.Args) > 1 {
		address = os.Args[1]
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	if err := run(ctx, address); err != nil {
		log.Fatal(err)
	}
}
