"""Random DQL, answered with and without indexes, reloaded, on a cluster and by Dgraph."""
