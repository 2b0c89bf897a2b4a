#include "protocols.h"

#include <fmt/core.h>

#include "proto/dgraph.pb.h"
#include "proto/objects.pb.h"

namespace hopgraph::tao {
namespace {

namespace v1 = objects::v1;

class Objects final : public Protocol {
 public:
  explicit Objects(uint32_t staleness_ms) : staleness_ms_(staleness_ms) {}

  Call Read(std::span<const Operation> reads) override {
    arena_.Reset();
    auto& request = *google::protobuf::Arena::CreateMessage<v1::ReadRequest>(&arena_);
    results_ = google::protobuf::Arena::CreateMessage<v1::ReadReply>(&arena_);
    request.set_max_staleness_ms(staleness_ms_);
    for (const Operation& read : reads) Fill(read, *request.add_reads());
    return {"/hopgraph.objects.v1.Objects/Read", &request, results_};
  }

  Call Write(const Operation& write) override {
    writes_.Clear();
    Fill(write, *writes_.add_writes());
    return {"/hopgraph.objects.v1.Objects/Write", &writes_, &written_};
  }

  uint64_t FinishRead() override {
    uint64_t associations = 0;
    for (const v1::ReadResult& result : results_->results()) {
      associations += result.associations_size();
    }
    return associations;
  }

  void FinishWrite(Mix& mix) override {
    for (const uint64_t id : written_.ids()) mix.NoteAdded(id);
  }

 private:
  template <class Message>
  static Message& OnList(const Operation& operation, Message* message) {
    message->set_id1(operation.id);
    message->set_type(operation.type_name());
    if constexpr (requires { message->id2(); }) message->set_id2(operation.id2);
    if constexpr (requires { message->limit(); }) message->set_limit(kRangeLimit);
    return *message;
  }

  template <class Message>
  static v1::Field& AddField(Message& message, const char* name) {
    v1::Field& field = *message.add_fields();
    field.set_name(name);
    return field;
  }

  static void Fill(const Operation& read, v1::Read& out) {
    if (read.kind == Operation::kGetObject) {
      out.mutable_get_object()->set_id(read.id);
    } else if (read.kind == Operation::kGetAssociation) {
      OnList(read, out.mutable_get_associations()).add_id2s(read.id2);
    } else if (read.kind == Operation::kRange) {
      OnList(read, out.mutable_range());
    } else if (read.kind == Operation::kTimeRange) {
      OnList(read, out.mutable_time_range()).set_low(read.time);
    } else {
      OnList(read, out.mutable_count_associations());
    }
  }

  static void Fill(const Operation& write, v1::Write& out) {
    if (write.kind == Operation::kAddAssociation) {
      auto& add = OnList(write, out.mutable_add_association());
      add.set_time(write.time);
      AddField(add, "note").set_text("added in the run");
    } else if (write.kind == Operation::kDeleteAssociation) {
      OnList(write, out.mutable_delete_association());
    } else if (write.kind == Operation::kChangeType) {
      OnList(write, out.mutable_change_association_type()).set_new_type(write.other_type_name());
    } else if (write.kind == Operation::kAddObject) {
      auto& add = *out.mutable_add_object();
      add.set_type("Person");
      AddField(add, "name").set_text("added in the run");
      AddField(add, "version").set_integer(0);
    } else if (write.kind == Operation::kUpdateObject) {
      out.mutable_update_object()->set_id(write.id);
      AddField(*out.mutable_update_object(), "version").set_integer(write.time);
    } else {
      out.mutable_delete_object()->set_id(write.id);
    }
  }

  const uint32_t staleness_ms_;
  std::vector<char> first_block_ = std::vector<char>(256 << 10);
  google::protobuf::Arena arena_{first_block_.data(), first_block_.size()};
  v1::ReadReply* results_ = nullptr;
  v1::WriteRequest writes_;
  v1::WriteReply written_;
};

class Dgraph final : public Protocol {
 public:
  Call Read(std::span<const Operation> reads) override {
    request_.Clear();
    request_.set_read_only(true);
    request_.set_best_effort(true);
    request_.set_query(
        fmt::format("{{ q(func: uid({})) {{ {} }} }}", reads[0].id, SelectionOf(reads[0])));
    return {kMethod, &request_, &response_};
  }

  // DQL cannot copy facets, so a change of type gives the edge new ones.
  Call Write(const Operation& write) override {
    request_.Clear();
    request_.set_commit_now(true);
    api::Mutation& mutation = *request_.add_mutations();
    const auto edge = [&](const char* type) {
      return fmt::format("<{:#x}> <{}> <{:#x}>", write.id, type, write.id2);
    };
    const std::string facets = fmt::format(R"( (time={}, note="added in the run") .)", write.time);
    if (write.kind == Operation::kAddAssociation) {
      mutation.set_set_nquads(edge(write.type_name()) + facets);
    } else if (write.kind == Operation::kAddObject) {
      mutation.set_set_nquads(
          "_:new <dgraph.type> \"Person\" .\n_:new <name> \"added in the run\" .\n"
          "_:new <version> \"0\" .");
    } else if (write.kind == Operation::kUpdateObject) {
      mutation.set_set_nquads(fmt::format(R"(<{:#x}> <version> "{}" .)", write.id, write.time));
    } else if (write.kind == Operation::kDeleteObject) {
      mutation.set_del_nquads(fmt::format("<{:#x}> * * .", write.id));
    } else {
      mutation.set_del_nquads(edge(write.type_name()) + " .");
    }
    if (write.kind == Operation::kChangeType) {
      mutation.set_set_nquads(edge(write.other_type_name()) + facets);
    }
    return {kMethod, &request_, &response_};
  }

  // The JSON is not parsed, which spares the client work that the other protocol does.
  uint64_t FinishRead() override {
    uint64_t associations = 0;
    const std::string_view json = response_.json();
    for (size_t at = 0; (at = json.find("\"uid\"", at + 1)) != std::string_view::npos;) {
      ++associations;
    }
    return associations;
  }

  void FinishWrite(Mix& mix) override {
    for (const auto& [label, uid] : response_.uids()) mix.NoteAdded(std::stoull(uid, nullptr, 16));
  }

 private:
  static constexpr char kMethod[] = "/api.Dgraph/Query";

  static std::string SelectionOf(const Operation& read) {
    const char* type = read.type_name();
    if (read.kind == Operation::kGetObject) return "dgraph.type name version";
    if (read.kind == Operation::kCount) return fmt::format("count({})", type);
    if (read.kind == Operation::kGetAssociation) {
      return fmt::format("{} @filter(uid({})) @facets {{ uid }}", type, read.id2);
    }
    const std::string since =
        read.kind == Operation::kTimeRange ? fmt::format("@facets(ge(time, {}))", read.time) : "";
    return fmt::format("{} (first: {}) {} @facets(orderdesc: time, note) {{ uid }}", type,
                       kRangeLimit, since);
  }

  api::Request request_;
  api::Response response_;
};

}  // namespace

std::unique_ptr<Protocol> ObjectsProtocol(uint32_t staleness_ms) {
  return std::make_unique<Objects>(staleness_ms);
}
std::unique_ptr<Protocol> DgraphProtocol() { return std::make_unique<Dgraph>(); }

}  // namespace hopgraph::tao
