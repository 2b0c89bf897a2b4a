#include "objects/writes.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <map>
#include <set>

#include "catalog/conversion.h"
#include "coordinator/dql_destination.h"
#include "coordinator/dql_service.h"
#include "dql/edge_builder.h"
#include "index/edge_time.h"
#include "objects/fields.h"
#include "objects/limits.h"
#include "objects/lookups.h"
#include "proto/objects.pb.h"
#include "term/uid.h"

namespace hopgraph::objects {
namespace {

using Fields = google::protobuf::RepeatedPtrField<v1::Field>;

// Of the object that the write at `index` adds.
std::string LabelOf(int index) { return std::to_string(index); }

struct EdgeKey {
  std::string_view type;
  NodeId from = 0;
  NodeId to = 0;

  friend auto operator<=>(const EdgeKey&, const EdgeKey&) = default;
};

// The values that a field is given. None removes it.
using FieldValues = std::map<std::string_view, std::vector<Term>>;

struct ObjectChange {
  bool Exists() const {
    const auto stays = [&](const FoundValue& value) { return !fields.contains(value.name); };
    const auto is_set = [](const auto& field) { return !field.second.empty(); };
    return std::ranges::any_of(stored, stays) || std::ranges::any_of(fields, is_set);
  }

  std::span<const FoundValue> stored;
  FieldValues fields;
};

// Works out the net effect of a request's writes, which becomes one mutation.
class WriteBatch {
 public:
  WriteBatch(RequestContext& context, Cluster& cluster, MutationBasis& basis,
             dql::Mutation& mutation)
      : context_(context),
        cluster_(cluster),
        basis_(basis),
        mutation_(mutation),
        erase_(mutation.erase),
        set_(mutation.set) {}

  Status Derive(const v1::WriteRequest& request) {
    HG_RETURN_IF_ERROR(ReadStored(request));
    for (int i = 0; i < request.writes_size(); ++i) {
      if (const Status applied = Apply(request.writes(i), i); !applied.ok()) {
        return WithContext(applied, fmt::format("write {}", i + 1));
      }
    }
    for (const auto& [node, object] : objects_) {
      HG_RETURN_IF_ERROR(EmitObject(Term::Node(node), object));
    }
    HG_RETURN_IF_ERROR(EmitEdges());
    return DeclareNewTypes();
  }

 private:
  // Only updates, deletions of objects and changes of type read anything.
  Status ReadStored(const v1::WriteRequest& request) {
    std::vector<EdgeKey> retyped;
    for (const v1::Write& write : request.writes()) {
      if (write.has_update_object()) objects_[NodeOfUid(write.update_object().id())];
      if (write.has_delete_object()) objects_[NodeOfUid(write.delete_object().id())];
      if (!write.has_change_association_type()) continue;
      const auto& change = write.change_association_type();
      retyped.push_back({change.type(), NodeOfUid(change.id1()), NodeOfUid(change.id2())});
      retyped_uids_.push_back(change.id2());
    }
    if (objects_.empty() && retyped.empty()) return OkStatus();
    HG_ASSIGN_OR_RETURN(Snapshot* const snapshot, basis_.snapshot());
    Lookups& lookups = lookups_.emplace(context_, *snapshot);
    for (size_t i = 0; i < retyped.size(); ++i) {
      lookups.AddEdges(retyped[i].from, retyped[i].type, {&retyped_uids_[i], 1});
    }
    for (const auto& [node, object] : objects_) lookups.AddValues(node);
    HG_RETURN_IF_ERROR(lookups.Run());

    size_t number = 0;
    for (const EdgeKey& key : retyped) {
      const Found& found = lookups[number++];
      if (!found.edges.empty()) stored_edges_[key] = found.edges[0].facets;
      NoteRead(key.type, key.from);
    }
    for (auto& [node, object] : objects_) object.stored = lookups[number++].values;
    return OkStatus();
  }

  void NoteRead(std::string_view predicate, NodeId subject) {
    const PredicateSchema* schema = basis_.schema().Find(predicate);
    basis_.NoteRead(schema != nullptr ? Term::Node(schema->id)
                                      : set_.arena().Make(Kind::kName, IriOfPredicate(predicate)),
                    Term::Node(subject));
  }

  Status Apply(const v1::Write& write, int index) {
    switch (write.kind_case()) {
      case v1::Write::kAddObject:
        return AddObject(write.add_object(), index);
      case v1::Write::kUpdateObject:
        return UpdateObject(write.update_object());
      case v1::Write::kDeleteObject:
        return DeleteObject(write.delete_object().id());
      case v1::Write::kAddAssociation:
        return AddAssociation(write.add_association());
      case v1::Write::kDeleteAssociation: {
        HG_ASSIGN_OR_RETURN(const EdgeKey key, KeyOf(write.delete_association()));
        PutEdge(key, std::nullopt);
        return OkStatus();
      }
      case v1::Write::kChangeAssociationType:
        return ChangeType(write.change_association_type());
      default:
        return InvalidArgument("it is of no known kind");
    }
  }

  Status AddObject(const v1::Write::AddObject& write, int index) {
    ObjectChange object;
    HG_ASSIGN_OR_RETURN(object.fields, ValuesOf(write.fields()));
    if (!write.type().empty()) {
      object.fields[kTypePredicate].push_back(set_.arena().Make(Kind::kString, write.type()));
    }
    if (!object.Exists()) return InvalidArgument("an object needs a type or a field");
    return EmitObject(set_.arena().Make(Kind::kName, "_:" + LabelOf(index)), object);
  }

  Status UpdateObject(const v1::Write::UpdateObject& write) {
    HG_ASSIGN_OR_RETURN(const NodeId node, NodeOfId(write.id()));
    HG_ASSIGN_OR_RETURN(FieldValues fields, ValuesOf(write.fields()));
    ObjectChange& object = objects_.at(node);
    if (!object.Exists()) return NotFound("there is no object {}", write.id());
    // One value that stays shows that the object does. Its type is the least likely to change.
    if (!object.stored.empty()) {
      const bool typed = std::ranges::count(object.stored, kTypePredicate, &FoundValue::name) > 0;
      NoteRead(typed ? kTypePredicate : object.stored[0].name, node);
    }
    for (auto& [name, values] : fields) {
      if (basis_.schema().Find(name) == nullptr) NoteRead(name, node);
      object.fields[name] = std::move(values);
    }
    return OkStatus();
  }

  Status DeleteObject(uint64_t id) {
    HG_ASSIGN_OR_RETURN(const NodeId node, NodeOfId(id));
    ObjectChange& object = objects_.at(node);
    object.fields.clear();
    for (const FoundValue& value : object.stored) object.fields[value.name];
    basis_.NoteRead({}, Term::Node(node));  // A field that it lacks must not be set meanwhile.
    return OkStatus();
  }

  Status AddAssociation(const v1::Write::AddAssociation& write) {
    HG_ASSIGN_OR_RETURN(const EdgeKey key, KeyOf(write));
    std::vector<Facet> facets = {{kTimeFacet, Term::Integer(write.time())}};
    for (const v1::Field& field : write.fields()) {
      const StatusOr<Term> value = FacetOfField(field, set_.arena());
      HG_RETURN_IF_ERROR(InField(field, value.status()));
      facets.push_back({field.name(), *value});
    }
    std::ranges::sort(facets, {}, &Facet::key);
    if (const auto twice = std::ranges::adjacent_find(facets, {}, &Facet::key);
        twice != facets.end()) {
      return InvalidArgument("the field {} is given twice", dql::Excerpt(twice->key));
    }
    PutEdge(key, PackFacets(facets, set_.arena()));
    return OkStatus();
  }

  Status ChangeType(const v1::Write::ChangeAssociationType& write) {
    HG_ASSIGN_OR_RETURN(const EdgeKey key, KeyOf(write));
    HG_RETURN_IF_ERROR(CheckName(write.new_type()));
    const auto written = edges_.find(key);
    const std::optional<Term> facets =
        written != edges_.end() ? written->second : stored_edges_[key];
    if (!facets) return OkStatus();
    PutEdge(key, std::nullopt);
    PutEdge({write.new_type(), key.from, key.to}, facets);
    return OkStatus();
  }

  // Without facets, it erases the edge.
  void PutEdge(const EdgeKey& key, std::optional<Term> facets) {
    edges_[key] = facets;
    const PredicateSchema* schema = basis_.schema().Find(key.type);
    const IndexSchema* index = schema != nullptr ? schema->Index(Tokenizer::kTime) : nullptr;
    if (index == nullptr) return;
    for (const auto& [option, name] : index->options) {
      if (option == kInverseOption) edges_[{name, key.to, key.from}] = facets;
    }
  }

  template <class Message>
  StatusOr<EdgeKey> KeyOf(const Message& write) {
    HG_RETURN_IF_ERROR(CheckName(write.type()));
    HG_ASSIGN_OR_RETURN(const NodeId from, NodeOfId(write.id1()));
    HG_ASSIGN_OR_RETURN(const NodeId to, NodeOfId(write.id2()));
    return EdgeKey{write.type(), from, to};
  }

  Status CheckName(std::string_view name) {
    HG_ASSIGN_OR_RETURN(const auto predicate, set_.FindPredicate(name));
    if (predicate.name.text().value() == name) return OkStatus();
    return InvalidArgument("the name {} ends in a language", dql::Excerpt(name));
  }

  static Status InField(const v1::Field& field, const Status& status) {
    if (status.ok()) return status;
    return WithContext(status, fmt::format("the field {}", dql::Excerpt(field.name())));
  }

  StatusOr<FieldValues> ValuesOf(const Fields& fields) {
    FieldValues values;
    std::set<std::pair<std::string_view, std::string>> places;
    for (const v1::Field& field : fields) {
      HG_RETURN_IF_ERROR(CheckName(field.name()));
      const StatusOr<Term> value = ValueOfField(field, set_.arena());
      HG_RETURN_IF_ERROR(InField(field, value.status()));
      const PredicateSchema* schema = basis_.schema().Find(field.name());
      if (schema != nullptr && schema->type == ValueType::kUid) {
        return InField(field, InvalidArgument("that is a type of associations"));
      }
      std::vector<Term>& own = values[field.name()];
      if (!value->bound()) continue;
      own.push_back(*value);
      if (places.emplace(field.name(), absl::AsciiStrToLower(field.language())).second) continue;
      if (schema == nullptr) {
        mutation_.set.list_predicates.push_back(field.name());
      } else if (!schema->list) {
        return InField(field, InvalidArgument("it takes one value, and is given several"));
      }
    }
    return values;
  }

  static Status Emit(dql::EdgeBuilder& edges, Term subject, std::string_view predicate, Term object,
                     std::span<const Facet> facets = {}) {
    TextArena& arena = edges.arena();
    const ValueType type = object.bound() ? TypeOf(object) : ValueType::kDefault;
    return edges.Add(subject, {arena.Make(Kind::kString, predicate)}, {arena.Copy(object), type},
                     facets, /*line=*/0);
  }

  Status EmitObject(Term subject, const ObjectChange& object) {
    for (const auto& [name, values] : object.fields) {
      if (subject.kind == Kind::kNode && basis_.schema().Find(name) != nullptr) {
        HG_RETURN_IF_ERROR(Emit(erase_, subject, name, {}));
      } else {
        // An open predicate may hold edges beside the values.
        for (const FoundValue& old :
             std::ranges::equal_range(object.stored, name, {}, &FoundValue::name)) {
          HG_RETURN_IF_ERROR(Emit(erase_, subject, name, old.value));
        }
      }
      for (const Term value : values) HG_RETURN_IF_ERROR(Emit(set_, subject, name, value));
    }
    return OkStatus();
  }

  Status EmitEdges() {
    for (const auto& [key, facets] : edges_) {
      HG_RETURN_IF_ERROR(Emit(facets ? set_ : erase_, Term::Node(key.from), key.type,
                              Term::Node(key.to),
                              UnpackFacets(facets.value_or(Term()), set_.arena())));
    }
    return OkStatus();
  }

  // DQL would infer them without an order by time.
  Status DeclareNewTypes() {
    std::set<std::string_view> names;
    for (const auto& [key, facets] : edges_) {
      if (facets && basis_.schema().Find(key.type) == nullptr) names.insert(key.type);
    }
    // Reserved names are refused later, or have a schema of their own.
    std::erase_if(names, [](std::string_view name) {
      return name == kTypePredicate || dql::IsReservedName(name);
    });
    if (names.empty()) return OkStatus();
    Column iris;
    for (const std::string_view name : names) {
      iris.Append(iris.arena().Make(Kind::kName, IriOfPredicate(name)));
    }
    ClusterDestination destination(context_, cluster_);
    HG_ASSIGN_OR_RETURN(const Column ids, destination.Bind(iris));
    std::vector<PredicateSchema> inferred;
    for (size_t row = 0; const std::string_view name : names) {
      const NodeId id = ids[row++].payload;
      HG_ASSIGN_OR_RETURN(const bool open, destination.IsOpen(id));
      if (open) continue;
      inferred.push_back({.name = std::string(name),
                          .id = id,
                          .type = ValueType::kUid,
                          .list = true,
                          .inferred = true,
                          .indexes = {{.tokenizer = Tokenizer::kTime}}});
    }
    if (inferred.empty()) return OkStatus();
    return destination.Declare(std::move(inferred), basis_.schema()).status();
  }

  RequestContext& context_;
  Cluster& cluster_;
  MutationBasis& basis_;
  dql::Mutation& mutation_;
  dql::EdgeBuilder erase_;
  dql::EdgeBuilder set_;  // Its arena also holds the text of what follows.

  std::vector<uint64_t> retyped_uids_;
  std::optional<Lookups> lookups_;
  std::map<NodeId, ObjectChange> objects_;
  // The packed facets of an edge, or nothing if there is no edge.
  std::map<EdgeKey, std::optional<Term>> stored_edges_;
  std::map<EdgeKey, std::optional<Term>> edges_;
};

}  // namespace

Status ServeWrites(RequestContext& context, Cluster& cluster, DqlService& dql,
                   const v1::WriteRequest& request, v1::WriteReply& reply) {
  if (request.writes().empty() || static_cast<size_t>(request.writes_size()) > kMostOperations) {
    return InvalidArgument("a request must have from 1 to {} writes", kMostOperations);
  }
  // The mutation has a copy of the text, and its terms take more room than fields do.
  constexpr size_t kBytesPerRequestByte = 16;
  size_t bytes = 0;
  for (const v1::Write& write : request.writes()) bytes += write.ByteSizeLong();
  Reservation memory(context.budget());
  HG_RETURN_IF_ERROR(memory.Resize(std::min(bytes * kBytesPerRequestByte, 2 * bytes + (16 << 20))));
  const auto derive = [&](MutationBasis& basis, dql::Mutation& mutation) {
    return WriteBatch(context, cluster, basis, mutation).Derive(request);
  };
  HG_ASSIGN_OR_RETURN(const DqlOutcome outcome, dql.Mutate(context, derive, memory));
  const std::map<std::string, NodeId> nodes(outcome.new_nodes.begin(), outcome.new_nodes.end());
  for (int i = 0; i < request.writes_size(); ++i) {
    if (request.writes(i).has_add_object()) reply.add_ids(UidOfNode(nodes.at(LabelOf(i))));
  }
  reply.set_position(outcome.committed_at);
  return OkStatus();
}

}  // namespace hopgraph::objects
