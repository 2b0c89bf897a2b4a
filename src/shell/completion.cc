#include "shell/completion.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/text.h"
#include "cli/terminal.h"
#include "dql/request_start.h"
#include "dql/scanner.h"
#include "shell/backslash_commands.h"
#include "shell/session.h"
#include "sparql/built_ins.h"
#include "sparql/lexer.h"
#include "term/uid.h"

namespace hopgraph::shell {
namespace {

constexpr std::string_view kOpeningWords =
    "ADD ALTER ASK BASE BEGIN CLEAR COMMIT CONSTRUCT COPY CREATE DELETE DESCRIBE DROP EXPLAIN "
    "INSERT LOAD MOVE PREFIX PROFILE QUERY ROLLBACK SCHEMA SELECT UPSERT WITH";
constexpr std::string_view kSparqlWords =
    "ALL AS ASC ASK AVG BASE BIND BY CLEAR CONSTRUCT COUNT DATA DEFAULT DELETE DESC DESCRIBE "
    "DISTINCT EXISTS FALSE FILTER FROM GRAPH GROUP GROUP_CONCAT HAVING IN INSERT INTO INVOKE LIMIT "
    "MAX MIN MINUS NAMED NOT OFFSET ONLY OPTIONAL ORDER PREFIX PRODUCING READ REDUCED SAMPLE "
    "SELECT SEPARATOR SERVICE SILENT SUM TO TRUE UNDEF UNION USING VALUES WHERE";
constexpr std::string_view kDqlWords =
    "@cascade @facets @filter @groupby @if @ignorereflex @normalize @recurse after allofterms "
    "alloftext and anyofterms anyoftext as avg between checkpwd contains count delete depth eq "
    "expand first fragment from func ge gt has intersects le len loop lt match math max min "
    "mutation near ngram not numpaths offset or orderasc orderdesc query regexp set shortest "
    "similar_to sum to type uid uid_in val var within";

// Gathers the candidates that start with a word.
class Candidates {
 public:
  explicit Candidates(std::string_view word) : word_(word) {}

  void Add(const std::string& candidate) {
    const bool is_plain =
        candidate.find_first_of("\t\n") == std::string::npos && Printable(candidate) == candidate;
    if (candidate.starts_with(word_) && is_plain) found_.insert(candidate);
  }
  void AddWords(std::string_view words) {
    while (!words.empty()) Add(std::string(TakeUntil(words, ' ')));
  }
  // In the letter case that is being typed.
  void AddKeywords(std::string_view keywords) {
    while (!keywords.empty()) {
      std::string keyword(TakeUntil(keywords, ' '));
      if (!EqualsIgnoringCase(keyword.substr(0, word_.size()), word_)) continue;
      if (!word_.empty() && absl::ascii_islower(word_.back())) absl::AsciiStrToLower(&keyword);
      Add(keyword.replace(0, word_.size(), word_));
    }
  }

  Completion Take() const { return {std::string(word_), {found_.begin(), found_.end()}}; }

 private:
  const std::string_view word_;
  std::set<std::string> found_;
};

std::string_view LastWord(std::string_view text, bool is_dql) {
  // An IRI that is still open may hold what ends any other word.
  const size_t open = text.find_last_of("<> \t\n");
  if (open != std::string_view::npos && text[open] == '<' && text.substr(open + 1, 1) != "?") {
    return text.substr(open);
  }
  return text.substr(text.find_last_of(is_dql ? " \t\n(){}[],:~" : " \t\n(){}[],;/|^!=<>*+") + 1);
}

Completion CompleteFile(std::string_view path) {
  Candidates candidates(path);
  const std::string folder(path.substr(0, path.rfind('/') + 1));
  std::error_code error;
  for (std::filesystem::directory_iterator at(PathOfArgument(folder + '.'), error), end;
       !error && at != end; at.increment(error)) {
    std::error_code ignored;
    candidates.Add(folder + at->path().filename().string() +
                   (at->is_directory(ignored) ? "/" : ""));
  }
  return candidates.Take();
}

Completion CompleteCommand(Session& session, std::string_view line) {
  std::string_view argument = line;
  const BackslashCommand* command = FindBackslashCommand(TakeUntil(argument, ' ').substr(1));
  if (line.find(' ') == std::string_view::npos) {
    Candidates names(line);
    for (const BackslashCommand& each : BackslashCommands()) {
      names.Add('\\' + std::string(each.name));
    }
    return names.Take();
  }
  if (command == nullptr) return {};
  if (command->argument == "FILE") return CompleteFile(argument);
  Candidates choices(argument);
  choices.AddWords(command->choices);
  if (command->name == "schema") {
    for (const auto& predicate : session.KnownSchema().predicates) choices.Add(predicate.name);
  }
  return choices.Take();
}

void AddDqlNames(const SchemaListing& schema, Candidates& candidates) {
  for (const SchemaListing::Predicate& predicate : schema.predicates) {
    candidates.Add('<' + predicate.name + '>');
    if (dql::Scanner(predicate.name).PeekWord() == predicate.name) candidates.Add(predicate.name);
  }
  for (const SchemaListing::Type& type : schema.types) candidates.Add(type.name);
}

void AddSparqlKeywords(Candidates& candidates) {
  candidates.AddKeywords(kSparqlWords);
  for (const sparql::BuiltIn& function : sparql::AllBuiltIns()) {
    candidates.AddKeywords(function.name);
  }
}

void AddSparqlNames(Session& session, std::string_view word, const std::string& statement,
                    Candidates& candidates) {
  Prefixes prefixes = session.prefixes;
  prefixes.Learn(statement);
  if (!word.starts_with('<') && word.find(':') == std::string_view::npos && !word.empty()) {
    for (const auto& [name, iri] : prefixes.all()) candidates.Add(name + ':');
  } else {
    for (const SchemaListing::Predicate& predicate : session.KnownSchema().predicates) {
      const std::string iri = IriOfPredicate(predicate.name);
      candidates.Add(word.starts_with('<') ? '<' + iri + '>' : prefixes.Abbreviate(iri));
    }
  }
  for (sparql::Lexer in(statement); !in.At(sparql::TokenType::kEnd); in.Advance()) {
    if (in.At(sparql::TokenType::kVariable) && in.token().source != word) {
      candidates.Add(std::string(in.token().source));
    }
  }
}

}  // namespace

Completion Complete(Session& session, std::string_view before, std::string_view after) {
  const SplitText split = Split(before);
  if (!split.entries.empty() && split.entries.back().text.starts_with('\\')) {
    return CompleteCommand(session, before.substr(before.rfind(split.entries.back().text)));
  }
  std::string_view statement = split.complete ? "" : std::string_view(split.entries.back().text);
  dql::Scanner in(statement);
  if ((in.TakeKeyword("EXPLAIN") || in.TakeKeyword("PROFILE")) && !in.Adjacent()) {
    statement = in.rest();
  }
  const bool is_dql = dql::StartsAsDql(statement);
  const std::string_view word = LastWord(statement, is_dql);
  Candidates candidates(word);
  if (word == statement) {
    candidates.AddKeywords(kOpeningWords);
  } else if (word.starts_with('$')) {
    for (const auto& [name, terms] : session.parameters) candidates.Add('$' + name);
  } else if (is_dql) {
    if (!word.empty()) candidates.AddWords(kDqlWords);
    AddDqlNames(session.KnownSchema(), candidates);
  } else {
    if (!word.empty()) AddSparqlKeywords(candidates);  // All of them would hide the names.
    AddSparqlNames(session, word, std::string(statement).append(after), candidates);
  }
  return candidates.Take();
}

}  // namespace hopgraph::shell
