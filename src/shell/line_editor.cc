#include "shell/line_editor.h"

#include <histedit.h>
#include <poll.h>

#include <algorithm>
#include <cwchar>
#include <utility>

#include "base/sort.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "formats/lexical.h"
#include "shell/screen.h"

namespace hopgraph::shell {
namespace {

constexpr wchar_t kInterrupt = 3;

// A function of ours can call one of libedit's only by typing a key that is bound to it.
struct Binding {
  const char* key;
  const char* function;
};
constexpr Binding kSend{"\030s", "ed-newline"};
constexpr Binding kLineUp{"\030p", "ed-prev-line"};
constexpr Binding kLineDown{"\030n", "ed-next-line"};
constexpr Binding kOlder{"\030o", "ed-prev-history"};
constexpr Binding kNewer{"\030w", "ed-next-history"};

constexpr Binding kBindings[] = {
    kSend,
    kLineUp,
    kLineDown,
    kOlder,
    kNewer,
    {"^C", "ed-newline"},
    {"^J", "hopgraph-enter"},
    {"^M", "hopgraph-enter"},
    {"^I", "hopgraph-complete"},
    {"^P", "hopgraph-up"},
    {"\033[A", "hopgraph-up"},
    {"\033OA", "hopgraph-up"},
    {"^N", "hopgraph-down"},
    {"\033[B", "hopgraph-down"},
    {"\033OB", "hopgraph-down"},
    {"^R", "em-inc-search-prev"},
    {"^W", "ed-delete-prev-word"},
    {"\033[3~", "ed-delete-next-char"},
    {"\033[1;5C", "em-next-word"},
    {"\033[1;5D", "ed-prev-word"},
};

class HistoryList {
 public:
  explicit HistoryList(const std::filesystem::path& file) {
    constexpr int kEntries = 2000;
    Do(H_SETSIZE, kEntries);
    Do(H_SETUNIQUE, 1);
    if (!file.empty()) Do(H_LOAD, file.c_str());
  }

  ::History* get() const { return list_.get(); }
  void Do(int operation, auto argument) {
    HistEvent ignored;
    history(get(), &ignored, operation, argument);
  }

 private:
  const std::unique_ptr<::History, void (*)(::History*)> list_{history_init(), history_end};
};

// What all the candidates start with, in whole characters.
std::string CommonStart(const std::vector<std::string>& ascending) {
  const std::string& first = ascending.front();
  return std::string(Utf8Prefix(first, SharedPrefix(first, ascending.back())));
}

std::string InColumns(const std::vector<std::string>& words) {
  constexpr size_t kMostListed = 100;
  const size_t listed = std::min(words.size(), kMostListed);
  size_t width = 0;
  for (size_t i = 0; i < listed; ++i) width = std::max(width, DisplayWidth(words[i]) + 2);
  const size_t columns = std::max<size_t>(SizeOfScreen().columns / width, 1);
  std::string text;
  for (size_t i = 0; i < listed; ++i) {
    const bool ends_row = (i + 1) % columns == 0 || i + 1 == listed;
    text += words[i] + (ends_row ? "\n" : std::string(width - DisplayWidth(words[i]), ' '));
  }
  if (listed < words.size()) text += fmt::format("and {} more\n", words.size() - listed);
  return text;
}

bool InputIsWaiting() {
  pollfd input{STDIN_FILENO, POLLIN};
  return poll(&input, 1, 0) > 0;
}

// libedit has no prompt for further lines, and an empty one looks as if the statement were running.
// This stands under the cursor there until the next key.
class GoOnHint {
 public:
  GoOnHint() { Print(kText); }
  ~GoOnHint() { Print(std::string(kText.size(), ' ')); }

 private:
  static constexpr std::string_view kText = "(go on; end with ';')";

  static void Print(std::string_view text) {
    if (SizeOfScreen().columns <= text.size()) return;
    std::fputs((std::string(text) + '\r').c_str(), stdout);
    std::fflush(stdout);
  }
};

class LibEditor final : public LineEditor {
 public:
  LibEditor(const TerminalSignals& signals, Options options)
      : signals_(signals), options_(std::move(options)), history_(options_.history_file) {
    el_set(edit(), EL_CLIENTDATA, this);
    el_set(edit(), EL_EDITOR, "emacs");
    el_set(edit(), EL_HIST, history, history_.get());
    el_set(
        edit(), EL_PROMPT, +[](EditLine* edit) { return Of(edit).prompt_.data(); });
    el_set(
        edit(), EL_GETCFN, +[](EditLine* edit, wchar_t* c) { return Of(edit).ReadCharacter(*c); });
    AddFunction<&LibEditor::Enter>(L"hopgraph-enter");
    AddFunction<&LibEditor::Tab>(L"hopgraph-complete");
    AddFunction<&LibEditor::Up>(L"hopgraph-up");
    AddFunction<&LibEditor::Down>(L"hopgraph-down");
    for (const auto& [key, function] : kBindings) el_set(edit(), EL_BIND, key, function, nullptr);
  }

  std::optional<std::string> Read(const std::string& prompt) override {
    prompt_ = prompt;
    interrupted_ = false;
    el_resize(edit());
    int size = 0;
    const char* const typed = el_gets(edit(), &size);
    if (interrupted_) return "";
    if (typed == nullptr) return std::nullopt;
    std::string text = typed;
    if (text.ends_with('\n')) text.pop_back();
    if (!text.empty() && !text.starts_with(' ')) Remember(text);
    return text;
  }

 private:
  // The text on either side of the cursor.
  struct Sides {
    std::string before;
    std::string after;
  };

  static LibEditor& Of(EditLine* edit) {
    void* editor = nullptr;
    el_get(edit, EL_CLIENTDATA, &editor);
    return *static_cast<LibEditor*>(editor);
  }
  EditLine* edit() const { return edit_.get(); }

  template <int (LibEditor::*kFunction)()>
  void AddFunction(const wchar_t* name) {
    const auto call = [](EditLine* edit, wint_t) -> unsigned char {
      return (Of(edit).*kFunction)();
    };
    el_wset(edit(), EL_ADDFN, name, name, +call);
  }

  // Returns 1, or 0 at the end of the input.
  int ReadCharacter(wchar_t& character) {
    std::optional<GoOnHint> hint;
    if (std::exchange(on_new_last_line_, false) && !InputIsWaiting()) hint.emplace();
    for (std::mbstate_t state{};;) {
      const int signal = signals_.Await(STDIN_FILENO);
      if (signal == SIGINT) {
        interrupted_ = true;
        character = kInterrupt;
        return 1;
      }
      if (signal != 0) {
        el_resize(edit());
        if (signal == SIGCONT) Restore();
        continue;
      }
      char byte = 0;
      if (read(STDIN_FILENO, &byte, 1) <= 0) return 0;
      const size_t taken = std::mbrtowc(&character, &byte, 1, &state);
      if (taken == static_cast<size_t>(-1)) state = {};
      if (taken <= 1) return 1;
    }
  }

  // After Ctrl-Z, the terminal has been another program's.
  void Restore() {
    el_set(edit(), EL_PREP_TERM, 0);
    el_set(edit(), EL_PREP_TERM, 1);
    el_set(edit(), EL_REFRESH);
  }

  Sides AroundCursor() const {
    const LineInfoW& line = *el_wline(edit());
    Sides sides;
    for (const wchar_t* c = line.buffer; c != line.lastchar; ++c) {
      AppendUtf8(*c, c < line.cursor ? sides.before : sides.after);
    }
    return sides;
  }

  int Press(const Binding& binding) {
    el_push(edit(), binding.key);
    return CC_NORM;
  }
  int Insert(const std::string& text) {
    return el_insertstr(edit(), text.c_str()) == 0 ? CC_REFRESH : CC_ERROR;
  }

  int Enter() {
    const auto [before, after] = AroundCursor();
    if (options_.is_complete(before + after)) return Press(kSend);
    on_new_last_line_ = after.empty();
    return Insert("\n");
  }
  int Up() {
    return Press(AroundCursor().before.find('\n') != std::string::npos ? kLineUp : kOlder);
  }
  int Down() {
    return Press(AroundCursor().after.find('\n') != std::string::npos ? kLineDown : kNewer);
  }

  int Tab() {
    if (InputIsWaiting()) return Insert("\t");  // It is part of a paste.
    const auto [before, after] = AroundCursor();
    const size_t last = before.find_last_not_of(" \t");
    if (last != std::string::npos && before[last] == '\n') return Insert("  ");
    const auto [word, candidates] = options_.complete(before, after);
    if (candidates.empty()) return CC_ERROR;
    std::string addition = CommonStart(candidates).substr(word.size());
    if (candidates.size() == 1 && !candidates[0].ends_with(':') && !candidates[0].ends_with('/')) {
      addition += ' ';
    }
    if (!addition.empty()) return Insert(addition);
    const std::string down(std::ranges::count(after, '\n') + 1, '\n');
    std::fputs((down + InColumns(candidates)).c_str(), stdout);
    el_set(edit(), EL_REFRESH);
    return CC_NORM;
  }

  void Remember(const std::string& text) {
    history_.Do(H_ENTER, text.c_str());
    if (options_.history_file.empty()) return;
    HistoryList saved(options_.history_file);  // With what other shells have added meanwhile.
    saved.Do(H_ENTER, text.c_str());
    saved.Do(H_SAVE, options_.history_file.c_str());
  }

  const TerminalSignals& signals_;
  const Options options_;
  HistoryList history_;
  std::string prompt_;
  bool interrupted_ = false;
  bool on_new_last_line_ = false;
  const std::unique_ptr<EditLine, void (*)(EditLine*)> edit_{
      el_init("hopgraph", stdin, stdout, stderr), el_end};
};

}  // namespace

std::unique_ptr<LineEditor> LineEditor::Make(const TerminalSignals& signals, Options options) {
  return std::make_unique<LibEditor>(signals, std::move(options));
}

}  // namespace hopgraph::shell
