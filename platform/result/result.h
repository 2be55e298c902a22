#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

// Everything after a run (tables, reports, sweeps, baselines) reads the result as users get it: as JSON.
namespace dlavp::platform {

/// An object's members, in the order of their arrival. The library's own list copies them all, however deep, each time
/// it grows; this one moves them.
template <typename Key, typename Value, typename Less, typename Allocator>
struct JsonMembers : nlohmann::ordered_map<Key, Value, Less, Allocator> {
    using List = nlohmann::ordered_map<Key, Value, Less, Allocator>;
    using List::List;

    template <typename Name>
    std::pair<typename List::iterator, bool> emplace(Name&& name, Value value) {
        if (const auto known = this->find(name); known != this->end()) return {known, false};
        if (this->size() == this->capacity()) {
            List larger;
            larger.reserve(2 * this->size() + 2);
            for (auto& member : *this) larger.emplace_back(member.first, std::move(member.second));
            this->swap(larger);
        }
        this->emplace_back(std::forward<Name>(name), std::move(value));
        return {std::prev(this->end()), true};
    }

    Value& operator[](const Key& name) { return emplace(name, nullptr).first->second; }
};

using Json = nlohmann::basic_json<JsonMembers>;

/// Of result.json and graph.json. Adding a field does not change it.
inline constexpr int result_version = 1;

struct JsonMember {
    const char* name;
    Json value;
};

/// Several times quicker than the library's braces, for what is made for each layer. The names must differ.
template <std::size_t count>
Json object_of(JsonMember (&&members)[count]) {
    Json::object_t object;
    object.reserve(count);
    for (JsonMember& member : members) object.emplace_back(member.name, std::move(member.value));
    return object;
}

/// Like `target.update(source)`, without copying.
void move_members(Json& target, Json source);

std::string json_text(const Json& value);

/// Reads a JSON object whose "version" is at most `newest`. Throws InputError, which calls the file a `kind`.
Json read_versioned(const std::string& path, const std::string& kind, int newest);

/// `path` is a result.json or its folder.
Json read_result(const std::string& path);

/// By dotted name, such as "layers.3.end"; null if there is none.
const Json* find_field(const Json& result, const std::string& name);
double number_at(const Json& result, const std::string& name, double otherwise = 0);

using Fields = std::vector<std::pair<std::string, Json>>;

/// Every number, text and flag by dotted name, but for the scenario and the lists of layers and messages.
Fields scalar_fields(const Json& result);

/// A text without its quotes, a number exactly.
std::string exact_text(const Json& value);
/// Likewise, with numbers rounded or grouped for reading.
std::string readable_text(const Json& value);

}  // namespace dlavp::platform
