#pragma once

#include <string>
#include <vector>

#include "server/http.h"

namespace hopgraph {

// Keeps web pages from using the server through their visitor's browser, whether openly from
// another origin or under a name of theirs that resolves to loopback.
class BrowserPolicy {
 public:
  // `origins` may use the server all the same. With `loopback_only`, so must the Host be.
  static StatusOr<BrowserPolicy> Make(std::vector<std::string> origins, bool loopback_only);

  // Refuses the request, or adds to `head` what lets a listed origin read the reply.
  Status Check(const HttpRequest& request, HttpHead& head) const;
  // If the request is a browser's question whether it may send another, makes `head` the answer.
  static bool AnswerPreflight(const HttpRequest& request, HttpHead& head);

 private:
  std::vector<std::string> origins_;
  bool loopback_only_ = true;
};

}  // namespace hopgraph
