#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <utility>

// JSON is for the edge: files and standard output. The library's parser and printer take long to compile, so call them
// through the functions here.
namespace dlavp {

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

/// Gives a discarded value if `text` is no JSON.
Json parse_json(std::string_view text);

/// Reads a JSON object whose "version" is at most `newest`. Throws InputError, which calls the file a `kind`.
Json read_versioned(const std::string& path, const std::string& kind, int newest);

/// Gives indented lines.
std::string json_text(const Json& value);

/// Gives one line.
std::string json_line(const Json& value);

/// Gives a text without its quotes, and a number exactly.
std::string exact_text(const Json& value);

/// Does likewise, but rounds or groups numbers for reading.
std::string readable_text(const Json& value);

}  // namespace dlavp
