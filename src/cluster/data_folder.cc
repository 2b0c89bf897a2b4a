#include "cluster/data_folder.h"

#include "base/random_token.h"
#include "cluster/seed.h"

namespace hopgraph {
namespace {

// Opens the database and reads the token, which stays 0 unless this is a storage node's folder.
StatusOr<DataFolder> OpenDatabase(const std::filesystem::path& data, MemoryBudget& budget) {
  DataFolder folder;
  HG_ASSIGN_OR_RETURN(folder.database, kv::Database::Open(StoreFolder(data), budget));
  std::string identity;
  HG_ASSIGN_OR_RETURN(const bool found,
                      folder.database->Get(KeyOf(ReplicaKey::kIdentity), identity));
  if (found) folder.token = ByteReader(identity).BigEndian();
  return folder;
}

}  // namespace

StatusOr<DataFolder> OpenStandaloneFolder(const std::filesystem::path& data, MemoryBudget& budget) {
  HG_ASSIGN_OR_RETURN(DataFolder folder, OpenDatabase(data, budget));
  if (folder.token != 0) {
    return FailedPrecondition(
        "{} belongs to a storage node of a cluster and holds only a part of the data; start it "
        "with `hopgraph storage` and use the cluster's coordinator",
        data.string());
  }
  HG_ASSIGN_OR_RETURN(folder.replica, Replica::Open(*folder.database, folder.token, budget));
  return folder;
}

StatusOr<DataFolder> OpenStorageNodeFolder(const std::filesystem::path& data,
                                           MemoryBudget& budget) {
  HG_ASSIGN_OR_RETURN(DataFolder folder, OpenDatabase(data, budget));
  if (folder.token == 0) {
    HG_ASSIGN_OR_RETURN(const bool used, HasHeldData(data, *folder.database));
    if (used) {
      return FailedPrecondition(
          "{} holds a standalone store, written by `hopgraph serve` or `hopgraph load --data`; a "
          "storage node starts from an empty folder, and `hopgraph load --server` fills a cluster",
          data.string());
    }
    folder.token = RandomToken();
    std::string identity;
    PutBigEndian(identity, folder.token);
    kv::Batch batch;
    batch.Put(KeyOf(ReplicaKey::kIdentity), identity);
    HG_RETURN_IF_ERROR(folder.database->Write(batch));
    HG_RETURN_IF_ERROR(folder.database->Sync());
  }
  HG_ASSIGN_OR_RETURN(folder.replica, Replica::Open(*folder.database, folder.token, budget));
  return folder;
}

}  // namespace hopgraph
