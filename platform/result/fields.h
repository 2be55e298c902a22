#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace dlavp::platform {

/// This holds a value whose type the user's scenario decides.
struct JsonValue {
    std::string text = "null";
};

/// Walks through a struct's table of fields. The table is its function `fields`, which gives each member a name, a
/// meaning and a unit. The same table writes the JSON, reads it back and makes the manual.
class Fields {
public:
    using Body = std::function<void()>;

    struct Row {
        std::string_view name{};  ///< An element of a list has none.
        const char* meaning = "";
        const char* unit = "";
    };

    virtual ~Fields() = default;

    template <typename T>
    void operator()(T& member, const Row& row) {
        if constexpr (requires { member.fields(*this); }) {
            section(row, [&] { member.fields(*this); });
        } else {
            scalar(&member, row);
        }
    }

    template <typename T>
    void operator()(std::optional<T>& member, const Row& row) {
        if (has(row.name, member.has_value())) (*this)(member ? *member : member.emplace(), row);
    }

    template <typename T>
    void operator()(std::vector<T>& members, const Row& row) {
        list(members, row, [&](T& member) { (*this)(member, {}); });
    }

    template <typename T>
    void operator()(std::map<std::string, T>& members, const Row& row) {
        std::vector<std::string> names;
        names.reserve(members.size());
        for (const auto& member : members) names.push_back(member.first);
        section(row, [&] {
            for (const std::string& name : keys(names)) (*this)(members[name], {name});
        });
    }

    template <typename T, typename Each>
    void list(std::vector<T>& members, const Row& row, const Each& each) {
        enter_list(row, [&] {
            members.resize(length(members.size()));
            for (T& member : members) each(member);
        });
    }

    /// The names are those of the enumerators, in their order.
    template <typename Enum>
    void choice(Enum& member, std::span<const char* const> names, const Row& row) {
        member = static_cast<Enum>(position(static_cast<std::size_t>(member), names, row));
    }

    /// Writes a value that follows from the members, and never reads it.
    template <typename T>
    void derived(T value, const Row& row) {
        (*this)(value, row);
    }

    /// Tells whether a field is there, which only a reader does not know beforehand.
    virtual bool has(std::string_view name, bool known) = 0;
    virtual void section(const Row& row, const Body& body) = 0;

protected:
    using Scalar =
        std::variant<bool*, std::int32_t*, std::uint32_t*, std::uint64_t*, double*, std::string*, JsonValue*>;

    virtual void scalar(Scalar member, const Row& row) = 0;
    virtual void enter_list(const Row& row, const Body& body) = 0;
    virtual std::size_t length(std::size_t known) = 0;
    virtual std::vector<std::string> keys(const std::vector<std::string>& known) = 0;
    virtual std::size_t position(std::size_t known, std::span<const char* const> names, const Row& row);
};

}  // namespace dlavp::platform
