#pragma once

#include <string>

namespace hopgraph {

// The "file:" IRI of a path, which is the base of the document there.
std::string FileIri(const std::string& path);

}  // namespace hopgraph
