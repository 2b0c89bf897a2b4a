#include "cli/text_table.h"

#include <algorithm>
#include <array>

#include "cli/terminal.h"

namespace hopgraph {
namespace {

// Rows wait until there is this much text, to be aligned together.
constexpr size_t kPageBytes = size_t{1} << 20;
// Without a limit on the table, a longer value overflows its column rather than widen every row.
constexpr size_t kWidestColumn = 100;
// Text that wraps within less than this is easier to read in records.
constexpr size_t kNarrowestWrapping = 12;
constexpr size_t kGap = 2;
constexpr std::string_view kGoesOn = "…";

}  // namespace

TextTable::TextTable(std::span<const std::string> header, const TextLayout& layout, Write write)
    : layout_(layout),
      write_(std::move(write)),
      widths_(header.size()),
      names_(header.begin(), header.end()) {
  for (const std::string& name : names_) header_.push_back(Measure(header_.size(), name));
}

TextTable::Cell TextTable::Measure(size_t column, std::string_view text) {
  const size_t width = DisplayWidth(text);
  const size_t most = layout_.width != 0 ? layout_.width : kWidestColumn;
  widths_[column] = std::max(widths_[column], std::min(width, most));
  return {text, width};
}

Status TextTable::AddRow(std::span<const std::string> cells) {
  ++rows_;
  for (size_t i = 0; i < cells.size(); ++i) {
    page_bytes_ += sizeof(Cell) + cells[i].size();
    auto* const copy = static_cast<char*>(page_text_.allocate(cells[i].size(), 1));
    page_.push_back(Measure(i, {copy, cells[i].copy(copy, cells[i].size())}));
  }
  return page_bytes_ >= kPageBytes ? PrintPage() : OkStatus();
}

Status TextTable::Finish() {
  HG_RETURN_IF_ERROR(PrintPage());
  return write_(fmt::format("({} {})\n", rows_, rows_ == 1 ? "row" : "rows"));
}

size_t TextTable::WidestThatFits() const {
  if (layout_.width == 0) return kWidestColumn;
  const auto fits = [this](size_t widest) {
    size_t total = 0;
    for (const size_t width : widths_) total += std::min(width, widest) + kGap;
    return total <= layout_.width + kGap;
  };
  size_t widest = layout_.width;
  while (widest > 0 && !fits(widest)) --widest;
  return widest;
}

void TextTable::PrintRow(std::span<const Cell> cells, std::span<const size_t> widths,
                         std::string& out) const {
  std::vector<size_t> printed(layout_.width != 0 ? cells.size() : 0);  // Bytes of each cell.
  for (bool goes_on = true; std::exchange(goes_on, false); out += '\n') {
    size_t padding = 0;
    for (size_t i = 0; i < cells.size(); ++i) {
      std::string_view text = cells[i].text;
      size_t width = cells[i].width;
      bool wraps = false;
      if (!printed.empty()) {
        text.remove_prefix(printed[i]);
        wraps = StartWithin(text, widths[i]).size() < text.size();
        if (wraps) text = StartWithin(text, widths[i] - 1);
        printed[i] += text.size();
        width = DisplayWidth(text) + (wraps ? 1 : 0);
      }
      if (!text.empty()) out.append(std::exchange(padding, 0), ' ').append(text);
      if (wraps) out += kGoesOn;
      goes_on |= wraps;
      padding += widths[i] - std::min(widths[i], width) + kGap;
    }
  }
}

void TextTable::PrintAsRows(std::string& out) const {
  const size_t widest = std::max(WidestThatFits(), kNarrowestWrapping);
  std::vector<size_t> widths = widths_;
  for (size_t& width : widths) width = std::min(width, widest);
  if (is_first_page_) {
    PrintRow(header_, widths, out);
    const std::string dashes(std::ranges::max(widths), '-');
    std::vector<Cell> rule;
    rule.reserve(widths.size());
    for (const size_t width : widths) rule.push_back({{dashes.data(), width}, width});
    PrintRow(rule, widths, out);
  }
  for (size_t first = 0; first < page_.size(); first += widths.size()) {
    PrintRow(std::span(page_).subspan(first, widths.size()), widths, out);
  }
}

void TextTable::PrintAsRecords(std::string& out) const {
  const size_t line = std::max(layout_.width, 2 * kNarrowestWrapping + kGap);
  const size_t longest = std::ranges::max(header_, {}, &Cell::width).width;
  const size_t names = layout_.width != 0 ? std::min(longest, line / 2) : longest;
  const std::array widths = {names, layout_.width != 0 ? line - names - kGap : 0};
  size_t row = rows_ - page_.size() / header_.size();
  for (size_t i = 0; i < page_.size(); ++i) {
    if (i % header_.size() == 0) out += fmt::format("-- {} --\n", ++row);
    PrintRow(std::array{header_[i % header_.size()], page_[i]}, widths, out);
  }
}

Status TextTable::PrintPage() {
  if (header_.empty()) return OkStatus();
  if (is_first_page_ && WidestThatFits() < kNarrowestWrapping) layout_.records = true;
  std::string out;
  out.reserve(page_bytes_);
  layout_.records ? PrintAsRecords(out) : PrintAsRows(out);
  is_first_page_ = false;
  page_.clear();
  page_text_.release();
  page_bytes_ = 0;
  return write_(out);
}

}  // namespace hopgraph
