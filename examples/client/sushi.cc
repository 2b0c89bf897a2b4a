// Loads a file, and lists the people in San Francisco who eat sushi.
#include <hopgraph/client.h>

#include <iostream>
#include <string_view>

namespace hg = hopgraph::client;

int main(int argc, char** argv) {
  const std::string_view option = argc == 4 ? argv[1] : "";
  if (option != "--data" && option != "--server") {
    std::cerr << "usage: sushi (--data DIR | --server HOST:PORT) people.ttl\n";
    return 2;
  }
  try {
    hg::Client db = option == "--data" ? hg::Client::Open(argv[2])
                                       : hg::Client::Connect({.servers = {argv[2]}});
    db.Load(argv[3]);
    const hg::Result people = db.Query(R"(
        PREFIX : <http://example.org/>
        SELECT ?name WHERE { ?person :livesIn/:name $city ; :eats/:name $dish ; :name ?name }
        ORDER BY ?name)",
                                       {{"city", "San Francisco"}, {"dish", "sushi"}});
    for (const hg::Row& person : people) std::cout << person["name"].text() << '\n';
  } catch (const hg::Error& error) {
    std::cerr << "sushi: " << error.what() << '\n';
    return 1;
  }
}
