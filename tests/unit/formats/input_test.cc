#include "formats/input.h"

#include <random>

#include "base/byte_scan.h"
#include "documents.h"
#include "status_matchers.h"
#include "term/iri.h"

namespace hopgraph {
namespace {

std::string Compress(Compression compression, std::string_view text) {
  std::string bytes;
  const auto compressor = Compressor::Make(compression, [&](std::string_view piece) {
    bytes += piece;
    return OkStatus();
  });
  EXPECT_OK(compressor->Write(text));
  EXPECT_OK(compressor->Finish());
  return bytes;
}

StatusOr<std::string> Drain(ByteSource& source) {
  std::string text;
  while (true) {
    char buffer[100];
    HG_ASSIGN_OR_RETURN(const size_t size, source.Read(buffer));
    if (size == 0) return text;
    text.append(buffer, size);
  }
}

TEST(CompressionTest, ReadsJoinedMembersByTheirSignature) {
  std::mt19937 random(1);
  std::string text(400'000, '\0');
  for (char& c : text) c = static_cast<char>(' ' + random() % 90);
  for (const Compression compression :
       {Compression::kNone, Compression::kGzip, Compression::kZstd}) {
    const std::string bytes =
        Compress(compression, text) + Compress(compression, "") + Compress(compression, "end");
    StringSource whole(bytes);
    TricklingSource trickle(bytes);
    EXPECT_TRUE(Unwrap(Drain(*Decompress(whole))) == text + "end");
    EXPECT_TRUE(Unwrap(Drain(*Decompress(trickle))) == text + "end");
  }
}

TEST(CompressionTest, RefusesTruncatedAndDamagedData) {
  for (const Compression compression : {Compression::kGzip, Compression::kZstd}) {
    const std::string bytes = Compress(compression, Repeat("some text ", 100));
    std::vector<std::string> broken = {bytes + "trailing", bytes};
    broken.back()[bytes.size() - 6] ^= 1;
    for (size_t size = 0; size < bytes.size(); ++size) broken.push_back(bytes.substr(0, size));
    for (const std::string& data : broken) {
      StringSource source(data);
      EXPECT_EQ(Drain(*Decompress(source, compression)).status().code(),
                absl::StatusCode::kInvalidArgument)
          << data.size();
    }
  }
}

TEST(InputFileTest, CountsItsBytes) {
  const auto file = Unwrap(InputFile::Open(HOPGRAPH_TEST_DATA "/edges.txt"));
  EXPECT_EQ(Unwrap(Drain(*file)).size(), file->size());
  EXPECT_EQ(file->bytes_read(), file->size());
  EXPECT_EQ(InputFile::Open(HOPGRAPH_TEST_DATA "/absent").status().code(),
            absl::StatusCode::kNotFound);
  EXPECT_FALSE(InputFile::Open(HOPGRAPH_TEST_DATA).ok());
}

TEST(FormatTest, KnowsNamesInAnyCase) {
  EXPECT_EQ(FormatOfFileName("a.b/Data.TTL.GZ"), Format::kTurtle);
  EXPECT_EQ(FormatOfFileName("data.gz"), std::nullopt);
  EXPECT_EQ(FormatOfName("N-Quads"), Format::kNQuads);
  EXPECT_EQ(FormatOfName(""), std::nullopt);
  EXPECT_EQ(FormatOfMediaType(" Text/Turtle ; charset=utf-8"), Format::kTurtle);
  for (auto i = 0; i <= static_cast<int>(Format::kTsv); ++i) {
    EXPECT_EQ(FormatOfMediaType(MediaType(static_cast<Format>(i))), static_cast<Format>(i));
  }
}

TEST(IriTest, ResolvesReferences) {
  const struct {
    const char *base, *reference, *expected;
  } cases[] = {
      {"s://h/a/b?q#f", "", "s://h/a/b?q"},
      {"s://h/a/b?q", "?", "s://h/a/b?"},
      {"s://h/a/b", "../../../c", "s://h/c"},
      {"s://h/a/b", "c/..", "s://h/a/"},
      {"s://h/a/b", "/./c//../d?../e", "s://h/c/d?../e"},
      {"s://h/a/b", "//i/./j", "s://i/j"},
      {"s://h", "c", "s://h/c"},
      {"urn:a:b", "../c", "urn:c"},
      {"", "t:/../kept", "t:/../kept"},
  };
  for (const auto& c : cases) EXPECT_EQ(Unwrap(ResolveIri(c.base, c.reference)), c.expected);
  EXPECT_FALSE(ResolveIri("", "relative").ok());
}

TEST(ByteScanTest, FindsEachForbiddenByteAtEachOffset) {
  for (int byte = 0; byte < 256; ++byte) {
    for (const size_t size : {1, 15, 16, 17, 33}) {
      for (size_t at = 0; at < size; ++at) {
        std::string text = ">" + std::string(size, 'a');
        text[1 + at] = static_cast<char>(byte);
        ASSERT_EQ(FindByte(text, 1, kIsForbiddenInIri), 1 + (IsForbiddenInIri(byte) ? at : size));
      }
    }
  }
}

}  // namespace
}  // namespace hopgraph
