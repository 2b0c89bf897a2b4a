// Runs the files in cases/. Each starts with TriG data, on which each of its cases runs afresh:
//
//   == what the case shows
//   a query or an update
//   -- rows | ordered rows | dataset | error
//   the lines expected of the result, of the dataset afterwards, or of the error's message
//
// A dataset lists its statements, and each named graph as "graph :name". An update that fails must
// leave it as it was.
#include <gmock/gmock.h>

#include <fstream>

#include "status_matchers.h"
#include "test_store.h"

namespace hopgraph {
namespace {

using testing::UnorderedElementsAreArray;

struct Case {
  std::string name;
  std::string request;
  std::string check;
  Lines expected;
};

struct CaseFile {
  std::string data;
  std::vector<Case> cases;
};

CaseFile ReadCaseFile(const std::string& name) {
  CaseFile file;
  std::ifstream in(std::filesystem::path(HOPGRAPH_CASES) / (name + ".txt"));
  for (std::string line; std::getline(in, line);) {
    if (line.starts_with("== ")) {
      file.cases.push_back({.name = line.substr(3)});
    } else if (file.cases.empty()) {
      file.data += line + '\n';
    } else if (line.starts_with("-- ")) {
      file.cases.back().check = line.substr(3);
    } else if (file.cases.back().check.empty()) {
      file.cases.back().request += line + '\n';
    } else if (!line.empty()) {
      file.cases.back().expected.push_back(line);
    }
  }
  return file;
}

Lines CaseFileNames() {
  Lines names;
  for (const auto& entry : std::filesystem::directory_iterator(HOPGRAPH_CASES)) {
    names.push_back(entry.path().stem());
  }
  return names;
}

Lines DatasetOf(TestStore& store) {
  Lines lines = Unwrap(store.Export());
  for (const std::string& graph : Unwrap(store.Run("SELECT * { GRAPH ?g {} }"))) {
    lines.push_back("graph " + graph);
  }
  return lines;
}

void RunCase(TestStore& store, const Case& c, bool optimize) {
  const Lines before = c.check == "error" ? DatasetOf(store) : Lines{};
  const StatusOr<Lines> result = store.Run(c.request, {.optimize = optimize});
  if (c.check == "error") {
    EXPECT_THAT(Message(result.status()), testing::HasSubstr(c.expected.at(0)));
    EXPECT_THAT(DatasetOf(store), UnorderedElementsAreArray(before));
    return;
  }
  ASSERT_OK(result);
  if (c.check == "ordered rows") {
    EXPECT_EQ(*result, c.expected);
  } else {
    EXPECT_THAT(c.check == "dataset" ? DatasetOf(store) : *result,
                UnorderedElementsAreArray(c.expected));
  }
}

class CaseFileTest : public testing::TestWithParam<std::string> {};

TEST_P(CaseFileTest, GivesTheExpectedLinesWithAndWithoutOptimising) {
  const CaseFile file = ReadCaseFile(GetParam());
  ASSERT_FALSE(file.cases.empty());
  TestStore store;
  bool is_fresh = false;
  for (const Case& c : file.cases) {
    for (const bool optimize : {true, false}) {
      SCOPED_TRACE(c.name + (optimize ? "" : ", unoptimised"));
      if (!is_fresh) {
        ASSERT_OK(store.LoadTriG(file.data, {}, /*replace=*/true));
      }
      RunCase(store, c, optimize);
      is_fresh = c.check.ends_with("rows");
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, CaseFileTest, testing::ValuesIn(CaseFileNames()),
                         [](const auto& file) { return file.param; });

}  // namespace
}  // namespace hopgraph
