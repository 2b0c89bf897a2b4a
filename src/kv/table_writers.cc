#include "kv/table_writers.h"

#include <rocksdb/file_system.h>
#include <rocksdb/sst_file_writer.h>

#include <utility>

namespace hopgraph::kv {
namespace {

class SstWriter final : public TableWriter {
 public:
  explicit SstWriter(const rocksdb::Options& options)
      : writer_(rocksdb::EnvOptions(options), options, /*column_family=*/nullptr,
                /*invalidate_page_cache=*/false) {}

  Status Open(const std::filesystem::path& file) { return ToStatus(writer_.Open(file)); }
  Status Put(std::string_view key, std::string_view value) override {
    return ToStatus(writer_.Put(key, value));
  }
  Status Finish() override { return ToStatus(writer_.Finish()); }

 private:
  rocksdb::SstFileWriter writer_;
};

using TableSink = std::function<Status(std::string_view)>;

// Every file that it creates goes to a sink. RocksDB never hears of a failure, since it asserts
// when a file that has had one is closed.
class SinkFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  explicit SinkFileSystem(TableSink sink)
      : FileSystemWrapper(rocksdb::FileSystem::Default()), sink_(std::move(sink)) {}

  const char* Name() const override { return "hopgraph.SinkFileSystem"; }
  const Status& status() const { return status_; }

  rocksdb::IOStatus NewWritableFile(const std::string& /*name*/, const rocksdb::FileOptions&,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext*) override {
    *file = std::make_unique<File>(*this);
    return {};
  }
  rocksdb::IOStatus DeleteFile(const std::string& /*name*/, const rocksdb::IOOptions&,
                               rocksdb::IODebugContext*) override {
    return {};
  }

 private:
  class File final : public rocksdb::FSWritableFile {
   public:
    explicit File(SinkFileSystem& owner) : owner_(owner) {}

    using FSWritableFile::Append;
    rocksdb::IOStatus Append(const rocksdb::Slice& bytes, const rocksdb::IOOptions&,
                             rocksdb::IODebugContext*) override {
      if (owner_.status_.ok()) owner_.status_ = owner_.sink_(bytes.ToStringView());
      return {};
    }
    rocksdb::IOStatus Close(const rocksdb::IOOptions&, rocksdb::IODebugContext*) override {
      return {};
    }
    rocksdb::IOStatus Flush(const rocksdb::IOOptions&, rocksdb::IODebugContext*) override {
      return {};
    }
    rocksdb::IOStatus Sync(const rocksdb::IOOptions&, rocksdb::IODebugContext*) override {
      return {};
    }

   private:
    SinkFileSystem& owner_;
  };

  const TableSink sink_;
  Status status_;
};

class StreamedTable final : public TableWriter {
 public:
  explicit StreamedTable(TableSink sink)
      : files_(std::make_shared<SinkFileSystem>(std::move(sink))),
        env_(rocksdb::NewCompositeEnv(files_)),
        writer_(OptionsIn(*env_)) {}

  Status Open() { return writer_.Open("stream"); }
  Status Put(std::string_view key, std::string_view value) override {
    HG_RETURN_IF_ERROR(writer_.Put(key, value));
    return files_->status();
  }
  Status Finish() override {
    HG_RETURN_IF_ERROR(writer_.Finish());
    return files_->status();
  }

 private:
  static rocksdb::Options OptionsIn(rocksdb::Env& env) {
    rocksdb::Options options = DatabaseOptions(MemoryShares(0));
    options.env = &env;
    return options;
  }

  const std::shared_ptr<SinkFileSystem> files_;
  const std::unique_ptr<rocksdb::Env> env_;
  SstWriter writer_;
};

}  // namespace

StatusOr<std::unique_ptr<TableWriter>> CreateTable(const rocksdb::Options& options,
                                                   const std::filesystem::path& file) {
  auto writer = std::make_unique<SstWriter>(options);
  HG_RETURN_IF_ERROR(writer->Open(file));
  return writer;
}

StatusOr<std::unique_ptr<TableWriter>> StreamTable(TableSink sink) {
  auto table = std::make_unique<StreamedTable>(std::move(sink));
  HG_RETURN_IF_ERROR(table->Open());
  return table;
}

}  // namespace hopgraph::kv
