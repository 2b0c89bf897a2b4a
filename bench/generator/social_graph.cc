#include "social_graph.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "random.h"

namespace hopgraph {
namespace {

using std::chrono::days;
using std::chrono::seconds;
using std::chrono::sys_days;
using std::chrono::sys_seconds;
using std::chrono::year;
using Numbers = std::vector<uint64_t>;

constexpr uint64_t kTriplesPerPerson = 400;
constexpr uint64_t kCountries = 50;
constexpr uint64_t kCitiesPerCountry = 12;
constexpr uint64_t kOrganisationsPerCountry = 10;  // Of each kind.
constexpr uint64_t kTagClasses = 70;
constexpr uint64_t kTags = 4000;
constexpr uint64_t kCommunitySize = 100;
constexpr uint64_t kDay = 86'400;
constexpr sys_days kLaunch = year(2010) / 1 / 1;

void Deduplicate(Numbers& numbers) {
  std::sort(numbers.begin(), numbers.end());
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
}

// A pronounceable word, different for each number.
std::string Word(uint64_t number) {
  constexpr std::string_view kConsonants = "bdfghklmnprstvwz";
  constexpr std::string_view kVowels = "aeiou";
  std::string word;
  do {
    word += kConsonants[number % kConsonants.size()];
    number /= kConsonants.size();
    word += kVowels[number % kVowels.size()];
    number /= kVowels.size();
  } while (number > 0);
  return word;
}

std::string Name(uint64_t number) {
  std::string name = Word(number + 1000);
  name[0] = static_cast<char>(name[0] - 'a' + 'A');
  return name;
}

// People belong to communities, which share a country, tastes and most friendships. Degrees, the
// popularity of tags and names, and the sizes of threads are heavy-tailed.
class SocialGraph {
 public:
  SocialGraph(uint64_t triples, uint64_t seed, TripleWriter& out)
      : triples_(triples), random_(seed), out_(out), people_(triples / kTriplesPerPerson) {}

  void Write() {
    WritePlaces();
    WriteTags();
    FormCommunities();
    Befriend();
    for (uint64_t number = 0; number < people_.size(); ++number) {
      WritePerson(number);
      WriteForum(number);
    }
    while (out_.triples() < triples_) WriteThread();
    out_.Flush();
  }

 private:
  struct Person {
    uint64_t community = 0;
    uint64_t country = 0;
    Numbers friends;
  };

  struct Message {
    Entity entity;
    sys_seconds time;
  };

  uint64_t Pick(const Numbers& numbers) { return numbers[random_.Below(numbers.size())]; }

  sys_seconds Within(uint64_t span, sys_seconds start) {
    return start + seconds(random_.Below(span));
  }

  std::string Sentence(uint64_t words) {
    std::string text = Name(random_.Zipf(5000));
    while (--words > 0) text.append(" ").append(Word(random_.Zipf(20'000)));
    return text;
  }

  void WriteNamed(Entity entity, std::string_view type) {
    out_.Type(entity, type);
    out_.Text(entity, "name", Name(entity.number).append(" ").append(type));
  }

  void WriteEdges(Entity subject, std::string_view predicate, std::string_view kind,
                  Numbers objects) {
    Deduplicate(objects);
    for (const uint64_t object : objects) out_.Edge(subject, predicate, {kind, object});
  }

  void WriteTagsOf(Entity subject, std::string_view predicate, uint64_t count, uint64_t person) {
    Numbers tags(count);
    for (uint64_t& tag : tags) {
      const uint64_t taste = random_.Chance(0.5) ? people_[person].community * 37 : 0;
      tag = (taste + random_.Zipf(kTags)) % kTags;
    }
    WriteEdges(subject, predicate, "tag", std::move(tags));
  }

  void WritePlaces() {
    for (uint64_t number = 0; number < kCountries; ++number) {
      WriteNamed({"country", number}, "Country");
    }
    for (uint64_t number = 0; number < kCountries * kCitiesPerCountry; ++number) {
      WriteNamed({"city", number}, "City");
      out_.Edge({"city", number}, "isPartOf", {"country", number / kCitiesPerCountry});
    }
    for (uint64_t number = 0; number < kCountries * kOrganisationsPerCountry; ++number) {
      const uint64_t country = number / kOrganisationsPerCountry;
      WriteNamed({"company", number}, "Company");
      out_.Edge({"company", number}, "isLocatedIn", {"country", country});
      WriteNamed({"university", number}, "University");
      out_.Edge({"university", number}, "isLocatedIn", In(country, "city", kCitiesPerCountry));
    }
  }

  // One of a country's cities, companies or universities.
  Entity In(uint64_t country, std::string_view kind, uint64_t per_country) {
    return {kind, country * per_country + random_.Zipf(per_country)};
  }

  void WriteTags() {
    for (uint64_t number = 0; number < kTagClasses; ++number) {
      const Entity tag_class{"tagclass", number};
      WriteNamed(tag_class, "TagClass");
      if (number > 0) out_.Edge(tag_class, "isSubclassOf", {"tagclass", (number - 1) / 4});
    }
    for (uint64_t number = 0; number < kTags; ++number) {
      WriteNamed({"tag", number}, "Tag");
      out_.Edge({"tag", number}, "hasType", {"tagclass", random_.Below(kTagClasses)});
    }
  }

  // Members are scattered over the numbers, so that no engine gets locality from the file's order.
  void FormCommunities() {
    communities_.resize(people_.size() / kCommunitySize);
    Numbers countries(communities_.size());
    for (uint64_t& country : countries) country = random_.Zipf(kCountries);
    for (uint64_t number = 0; number < people_.size(); ++number) {
      Person& person = people_[number];
      person.community = random_.Below(communities_.size());
      person.country = random_.Chance(0.9) ? countries[person.community] : random_.Zipf(kCountries);
      communities_[person.community].push_back(number);
    }
  }

  // A friend is from the same community, or is drawn by popularity from everyone.
  void Befriend() {
    for (uint64_t number = 0; number < people_.size(); ++number) {
      by_popularity_.insert(by_popularity_.end(), std::min<uint64_t>(random_.Pareto(6), 1000),
                            number);
    }
    for (const uint64_t number : by_popularity_) {
      Person& person = people_[number];
      const uint64_t other =
          Pick(random_.Chance(0.6) ? communities_[person.community] : by_popularity_);
      if (other == number) continue;
      person.friends.push_back(other);
      people_[other].friends.push_back(number);
    }
    for (Person& person : people_) Deduplicate(person.friends);
  }

  void WritePerson(uint64_t number) {
    constexpr auto kBrowsers = std::to_array({"Chrome", "Firefox", "Safari", "Edge", "Opera"});
    const Person& person = people_[number];
    const Entity entity{"person", number};
    out_.Type(entity, "Person");
    out_.Text(entity, "firstName", Name(random_.Zipf(2000)));
    out_.Text(entity, "lastName", Name(person.country * 100 + random_.Zipf(3000)));
    out_.Text(entity, "gender", random_.Chance(0.5) ? "female" : "male");
    out_.Text(entity, "email", fmt::format("{}@social.example", Word(number)));
    out_.Text(entity, "browserUsed", kBrowsers[random_.Zipf(kBrowsers.size())]);
    out_.Date(entity, "birthday", sys_days(year(1960) / 1 / 1) + days(random_.Below(13'000)));
    out_.DateTime(entity, "creationDate", Within(365 * kDay, kLaunch));
    out_.Edge(entity, "isLocatedIn", In(person.country, "city", kCitiesPerCountry));
    if (random_.Chance(0.8)) {
      out_.Edge(entity, "studyAt", In(person.country, "university", kOrganisationsPerCountry));
    }
    if (random_.Chance(0.7)) {
      out_.Edge(entity, "workAt", In(person.country, "company", kOrganisationsPerCountry));
    }
    WriteTagsOf(entity, "hasInterest", random_.Pareto(5), number);
    WriteEdges(entity, "knows", "person", person.friends);
  }

  // Each person moderates one forum, which some friends and a few strangers join.
  void WriteForum(uint64_t moderator) {
    const Entity forum{"forum", moderator};
    out_.Type(forum, "Forum");
    out_.Text(forum, "title", Sentence(4));
    out_.DateTime(forum, "creationDate", Within(365 * kDay, kLaunch));
    out_.Edge(forum, "hasModerator", {"person", moderator});
    WriteTagsOf(forum, "hasTag", 2, moderator);
    WriteEdges(forum, "hasMember", "person",
               Audience(moderator, people_[moderator].friends.size()));
  }

  uint64_t Acquaintance(uint64_t person) {
    const Numbers& friends = people_[person].friends;
    return Pick(!friends.empty() && random_.Chance(0.8) ? friends : by_popularity_);
  }

  Numbers Audience(uint64_t person, uint64_t size) {
    Numbers audience(size);
    for (uint64_t& member : audience) member = Acquaintance(person);
    return audience;
  }

  void WriteMessage(const Message& message, std::string_view type, uint64_t author, double words) {
    const Entity entity = message.entity;
    const std::string content = Sentence(std::min<uint64_t>(random_.Pareto(words), 300));
    const uint64_t country =
        random_.Chance(0.9) ? people_[author].country : random_.Below(kCountries);
    out_.Type(entity, type);
    out_.Edge(entity, "hasCreator", {"person", author});
    out_.DateTime(entity, "creationDate", message.time);
    out_.Text(entity, "content", content);
    out_.Integer(entity, "length", content.size());
    out_.Edge(entity, "isLocatedIn", {"country", country});
    WriteTagsOf(entity, "hasTag", random_.Below(4), author);
    Numbers fans = Audience(author, std::min<uint64_t>(random_.Pareto(1) - 1, 500));
    Deduplicate(fans);
    for (const uint64_t fan : fans) out_.Edge({"person", fan}, "likes", entity);
  }

  // A post and its tree of comments.
  void WriteThread() {
    const uint64_t author = Pick(by_popularity_);
    std::vector<Message> thread = {{{"post", posts_++}, Within(730 * kDay, kLaunch + days(365))}};
    WriteMessage(thread[0], "Post", author, 8);
    const uint64_t forum = random_.Chance(0.6) ? author : Acquaintance(author);
    out_.Edge({"forum", forum}, "containerOf", thread[0].entity);
    for (uint64_t left = std::min<uint64_t>(random_.Pareto(1.3) - 1, 200); left > 0; --left) {
      const Message parent = thread[random_.Zipf(thread.size())];
      thread.push_back({{"comment", comments_++}, Within(kDay, parent.time)});
      WriteMessage(thread.back(), "Comment", Acquaintance(author), 2);
      out_.Edge(thread.back().entity, "replyOf", parent.entity);
    }
  }

  const uint64_t triples_;
  Random random_;
  TripleWriter& out_;
  std::vector<Person> people_;
  std::vector<Numbers> communities_;
  Numbers by_popularity_;  // Each person, once for every friendship that they start.
  uint64_t posts_ = 0;
  uint64_t comments_ = 0;
};

}  // namespace

void WriteSocialGraph(uint64_t triples, uint64_t seed, TripleWriter& out) {
  SocialGraph(triples, seed, out).Write();
}

}  // namespace hopgraph
