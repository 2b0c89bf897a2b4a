// The text of a reply, and the members of its JSON objects.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "dql_read/level.h"
#include "dql_read/session.h"

namespace hopgraph::dql {

// The encoders call themselves for each level, so this bounds the stack.
inline constexpr size_t kMaxReplyDepth = 2000;

Status TooDeep();

// Every JSON value in it is followed by a comma, until Close takes back the last.
class ReplyText {
 public:
  // Where a member lies: its key with the colon, and then its value.
  struct Member {
    size_t key;
    size_t value;
  };

  explicit ReplyText(Session& session) : session_(session) {}

  std::string& text() { return text_; }
  size_t size() const { return text_.size(); }
  void Put(char c) { text_.push_back(c); }
  void Put(std::string_view text) { text_.append(text); }
  // Takes back all from `size` on.
  void Truncate(size_t size) { text_.resize(size); }
  // Ends an object or array with `bracket`, and adds a comma.
  void Close(char bracket);

  // Call this once for each node. It charges the text and checks the deadline, now and then.
  Status Tick(size_t upcoming_bytes = 0) {
    if (++ticks_ % 1024 != 0 && text_.size() + upcoming_bytes <= charged_) return OkStatus();
    return Account(upcoming_bytes);
  }

  // From now on, notes each member that is written in `members`.
  void RecordMembers(std::vector<Member>* members) { members_ = members; }

  // The key is the concatenation of the parts.
  void PutKey(std::string_view name, std::string_view separator = {}, std::string_view suffix = {});
  void PutString(std::string_view text);
  // A node as its uid, and an unbound term as null.
  void PutValue(Term value);

  // These write whole members, and nothing if there is nothing to show.
  void PutValues(const Output& output, size_t row);
  void PutFacets(const Field& field, std::string_view key, Term packed);
  void PutGroups(const Groups& groups, size_t row);

 private:
  Status Account(size_t upcoming_bytes);
  void PutEscaped(std::string_view text);
  void PutLanguages(const Output& output, size_t row);
  void PutListFacets(const Output& output, size_t row);

  Session& session_;
  std::string text_;
  size_t charged_ = 0;
  size_t ticks_ = 0;
  std::vector<Member>* members_ = nullptr;
};

}  // namespace hopgraph::dql
