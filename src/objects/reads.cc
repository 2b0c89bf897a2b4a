#include "objects/reads.h"

#include <google/protobuf/unknown_field_set.h>

#include <algorithm>

#include "access/session.h"
#include "objects/counters.h"
#include "objects/limits.h"
#include "objects/object_cache.h"
#include "objects/question.h"
#include "proto/objects.pb.h"

namespace hopgraph::objects {
namespace {

// The reads of one request, as they get their answers.
class ReadBatch {
 public:
  ReadBatch(RequestContext& context, Reservation& memory) : context_(context), memory_(memory) {}

  Status Open(const v1::ReadRequest& request, v1::ReadReply& reply) {
    if (static_cast<size_t>(request.reads_size()) > kMostOperations) {
      return InvalidArgument("a request may have at most {} reads", kMostOperations);
    }
    // An unknown field of this number is sent just as a result would be.
    auto& results = *v1::ReadReply::GetReflection()->MutableUnknownFields(&reply);
    reads_.reserve(request.reads_size());
    for (const v1::Read& read : request.reads()) {
      const StatusOr<Question> question = Question::Of(read);
      if (!question.ok()) {
        return WithContext(question.status(), fmt::format("read {}", reads_.size() + 1));
      }
      reads_.push_back({*question, results.AddLengthDelimited(v1::ReadReply::kResultsFieldNumber)});
    }
    return OkStatus();
  }

  // Forgets any earlier answers. Returns how many reads are left without one.
  StatusOr<size_t> StartFrom(const CacheView* cache) {
    cache_ = cache;
    reply_bytes_ = 0;
    pending_.clear();
    for (Read& read : reads_) {
      read.wire->clear();
      read.entry = nullptr;
      pending_.push_back(&read);
    }
    HG_RETURN_IF_ERROR(AnswerFromCache());
    return pending_.size();
  }

  Status FinishFrom(Snapshot& snapshot) {
    snapshot.HidePasswords();
    if (cache_ != nullptr) {
      const Wants wants = WantedEntries();
      EntryStore::Claims claims(cache_->store, KeysOf(wants));
      const bool waits = claims.taken().size() < wants.size();
      HG_RETURN_IF_ERROR(Load(snapshot, wants, claims.taken()));
      HG_RETURN_IF_ERROR(claims.AwaitOthers(context_));
      if (waits) HG_RETURN_IF_ERROR(AnswerFromCache());
    }
    // What another request has read may be too old, too short or not kept.
    const Wants left = WantedEntries();
    HG_RETURN_IF_ERROR(Load(snapshot, left, KeysOf(left)));
    return AnswerPastEntries(snapshot);
  }

 private:
  struct Read {
    Question question;
    std::string* wire;
    EntryPtr entry;  // One that is valid, but had too little.
  };
  // The rows that each entry should have.
  using Wants = absl::flat_hash_map<EntryKey, size_t>;

  EntryKey KeyOf(const Read& read) const {
    return {cache_ != nullptr ? cache_->audience : 0, read.question.node, read.question.list};
  }

  static std::vector<EntryKey> KeysOf(const Wants& wants) {
    std::vector<EntryKey> keys;
    keys.reserve(wants.size());
    for (const auto& [key, rows] : wants) keys.push_back(key);
    std::ranges::sort(keys, {}, &EntryKey::node);  // So that storage meets each block once.
    return keys;
  }

  Wants WantedEntries() const {
    Wants wants;
    for (const Read* read : pending_) {
      const size_t rows = read->question.RowsWanted();
      if (rows <= (read->entry ? read->entry->rows.size() : 0)) continue;
      size_t& wanted = wants[KeyOf(*read)];
      wanted = std::max(wanted, rows);
    }
    return wants;
  }

  Status NoteAnswer(const Read& read) {
    constexpr size_t kReservationStep = 256 << 10;
    reply_bytes_ += read.wire->size();
    if (reply_bytes_ > kMostReplyBytes) {
      return ResourceExhausted("the reply would pass {} MiB", kMostReplyBytes >> 20);
    }
    // Sending makes a second copy.
    const size_t bytes = 2 * reply_bytes_;
    return bytes < memory_.bytes() + kReservationStep ? OkStatus() : memory_.Resize(bytes);
  }

  // `entry_of` gives a read's entry, or null.
  template <class EntryOf>
  Status AnswerPending(EntryOf entry_of) {
    size_t left = 0;
    for (Read* read : pending_) {
      EntryPtr entry = entry_of(*read);
      if (entry && read->question.AnswerFrom(*entry, *read->wire)) {
        HG_RETURN_IF_ERROR(NoteAnswer(*read));
        continue;
      }
      if (entry) read->entry = std::move(entry);
      pending_[left++] = read;
    }
    pending_.resize(left);
    return OkStatus();
  }

  Status AnswerFromCache() {
    if (cache_ == nullptr) return OkStatus();
    return AnswerPending(
        [&](const Read& read) { return cache_->Find(read.question.node, read.question.list); });
  }

  Status Load(Snapshot& snapshot, const Wants& wants, std::span<const EntryKey> keys) {
    if (keys.empty()) return OkStatus();
    Lookups lookups(context_, snapshot);
    for (const EntryKey& key : keys) {
      if (key.type.empty()) {
        lookups.AddValues(key.node);
      } else {
        lookups.AddWindow(key.node, key.type, {.limit = wants.at(key)});
      }
    }
    HG_RETURN_IF_ERROR(lookups.Run());
    absl::flat_hash_map<EntryKey, EntryPtr> loaded(keys.size());
    for (size_t i = 0; i < keys.size(); ++i) {
      const EntryKey& key = keys[i];
      const auto entry = std::make_shared<CacheEntry>(
          CacheEntry{snapshot.timestamp(), key.node, lookups[i].predicate, std::string(key.type)});
      if (key.type.empty()) {
        EncodeObject(lookups[i], snapshot.schema(), *entry);
      } else {
        EncodeList(lookups[i], *entry);
      }
      // A type without an id has no slot in which a commit would show.
      const bool followed = key.type.empty() || entry->predicate != 0;
      if (cache_ != nullptr && followed) cache_->store.Put(cache_->audience, entry);
      loaded.emplace(key, entry);
    }
    return AnswerPending([&](const Read& read) {
      const auto found = loaded.find(KeyOf(read));
      return found == loaded.end() ? nullptr : found->second;
    });
  }

  // For the reads of associations that are older than any entry keeps.
  Status AnswerPastEntries(Snapshot& snapshot) {
    Lookups lookups(context_, snapshot);
    for (const Read* read : pending_) {
      const Question& question = read->question;
      if (question.type == Question::Type::kEdges) {
        lookups.AddEdges(question.node, question.list, question.id2s);
      } else {
        lookups.AddWindow(question.node, question.list, question.window);
      }
    }
    HG_RETURN_IF_ERROR(lookups.Run());
    for (size_t i = 0; i < pending_.size(); ++i) {
      const Read& read = *pending_[i];
      CacheEntry part;
      EncodeList(lookups[i], part);
      if (read.question.type == Question::Type::kEdges) {
        read.question.AnswerFrom(part, *read.wire);
      } else {
        *read.wire = std::move(part.wire);
      }
      HG_RETURN_IF_ERROR(NoteAnswer(read));
    }
    return OkStatus();
  }

  RequestContext& context_;
  Reservation& memory_;
  std::vector<Read> reads_;
  const CacheView* cache_ = nullptr;  // Null if it cannot be used.
  std::vector<Read*> pending_;
  size_t reply_bytes_ = 0;
};

// The cache at a snapshot that this process has taken lately, if the request allows one.
StatusOr<std::optional<CacheView>> RecentView(const RequestContext& context, const Session* session,
                                              ObjectCache& cache, const v1::ReadRequest& request) {
  if (request.max_staleness_ms() == 0) return std::nullopt;
  const std::chrono::milliseconds staleness(request.max_staleness_ms());
  const std::optional<Timestamp> at =
      cache.MarksOf(context.space())
          .SnapshotSince(ChangeMarks::Clock::now() - std::min(staleness, kMostStaleness));
  if (!at || PublicTimestamp(*at) < request.after()) return std::nullopt;
  if (session == nullptr) return cache.View(context.space(), nullptr, *at);
  // These rights are no older than that snapshot, so none that was lost shows a later commit.
  HG_ASSIGN_OR_RETURN(const auto accounts, session->authenticator().KnownAccounts());
  HG_ASSIGN_OR_RETURN(const auto account, accounts->Find(session->identity()));
  return cache.View(context.space(), account->rights.get(), *at);
}

}  // namespace

Status ServeReads(RequestContext& context, Cluster& cluster, const Session* session,
                  ObjectCache& cache, const v1::ReadRequest& request, v1::ReadReply& reply,
                  Reservation& memory) {
  ReadBatch batch(context, memory);
  HG_RETURN_IF_ERROR(batch.Open(request, reply));
  HG_ASSIGN_OR_RETURN(const std::optional<CacheView> recent,
                      RecentView(context, session, cache, request));
  if (recent) {
    HG_ASSIGN_OR_RETURN(const size_t misses, batch.StartFrom(&*recent));
    if (misses == 0) {
      cache_counters.hits += request.reads_size();
      ++cache_counters.stale_requests;
      reply.set_position(PublicTimestamp(recent->at));
      return OkStatus();
    }
  }

  const auto asked = ChangeMarks::Clock::now();
  HG_ASSIGN_OR_RETURN(const std::unique_ptr<Snapshot> snapshot, cluster.TakeSnapshot(context));
  const Timestamp at = snapshot->timestamp();
  if (request.after() > PublicTimestamp(at)) {
    return InvalidArgument("position {} is past the last commit, {}", request.after(),
                           PublicTimestamp(at));
  }
  reply.set_position(PublicTimestamp(at));
  Cluster& unguarded = session != nullptr ? session->authenticator().cluster() : cluster;
  const bool caught_up = cache.MarksOf(context.space()).CatchUp(context, unguarded, at, asked);
  const CacheView view = cache.View(
      context.space(), session != nullptr ? session->account().rights.get() : nullptr, at);
  HG_ASSIGN_OR_RETURN(const size_t misses, batch.StartFrom(caught_up ? &view : nullptr));
  cache_counters.hits += request.reads_size() - misses;
  if (misses == 0) return OkStatus();
  cache_counters.misses += misses;
  return batch.FinishFrom(*snapshot);
}

}  // namespace hopgraph::objects
