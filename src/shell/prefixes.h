#pragma once

#include <map>
#include <string>
#include <string_view>

namespace hopgraph::shell {

// The prefixes and the base that earlier statements have declared.
class Prefixes {
 public:
  // Starts with those of RDF itself, and with dql: and uid: for what DQL has named.
  Prefixes();

  // Takes the declarations at the start of a request in SPARQL. Returns true if nothing follows
  // them.
  bool Learn(std::string_view text);
  // All of them, as one line of SPARQL with its end.
  std::string Prologue() const;
  // The shortest way to write it.
  std::string Abbreviate(std::string_view iri) const;

  // By name, without the ':'.
  const std::map<std::string, std::string>& all() const { return iris_; }

 private:
  std::string base_;
  std::map<std::string, std::string> iris_;
};

}  // namespace hopgraph::shell
