#include <algorithm>
#include <utility>

#include "dlavp/platform/result/result_json.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

// These are the three walks through a table of fields.
namespace dlavp::platform {
namespace {

class FieldWriter final : public Fields {
public:
    explicit FieldWriter(Json& root) : here_(&root) {}

private:
    Json& slot(const Row& row) { return here_->is_array() ? here_->emplace_back() : (*here_)[std::string(row.name)]; }

    void enter(Json& inner, const Body& body) {
        Json* const outer = std::exchange(here_, &inner);
        body();
        here_ = outer;
    }

    void section(const Row& row, const Body& body) override {
        Json& inner = slot(row);
        enter(inner.is_null() ? inner = Json::object() : inner, body);
    }

    void scalar(Scalar member, const Row& row) override {
        const auto value_of = []<typename T>(T* value) -> Json {
            if constexpr (std::is_same_v<T, JsonValue>) {
                return parse_json(value->text);
            } else {
                return *value;
            }
        };
        slot(row) = std::visit(value_of, member);
    }

    void enter_list(const Row& row, const Body& body) override { enter(slot(row) = Json::array(), body); }
    bool has(std::string_view, bool known) override { return known; }
    std::size_t length(std::size_t known) override { return known; }
    std::vector<std::string> keys(const std::vector<std::string>& known) override { return known; }

    Json* here_;
};

class FieldReader final : public Fields {
public:
    FieldReader(const Json& root, const std::string& place) : here_(&root), place_(place) {}

private:
    const Json* slot(const Row& row) {
        if (here_->is_array()) return &here_->at(next_++);
        const auto found = here_->find(std::string(row.name));
        return found == here_->end() || found->is_null() ? nullptr : &*found;
    }

    void require(bool right, const Row& row) const {
        if (!right) refuse(place_, "this is damaged: '{}' holds a value of the wrong kind; make it again", row.name);
    }

    void enter(const Row& row, Json::value_t type, const Body& body) {
        const Json* inner = slot(row);
        if (inner == nullptr) return;
        require(inner->type() == type, row);
        const auto outer = std::pair(std::exchange(here_, inner), std::exchange(next_, 0));
        body();
        std::tie(here_, next_) = outer;
    }

    void scalar(Scalar member, const Row& row) override {
        const Json* found = slot(row);
        const auto read = [&]<typename T>(T* value) {
            if constexpr (std::is_same_v<T, JsonValue>) {
                value->text = json_line(*found);
            } else {
                const bool fits = std::is_same_v<T, std::string> ? found->is_string()
                                  : std::is_same_v<T, bool>      ? found->is_boolean()
                                  : std::is_same_v<T, double>    ? found->is_number()
                                                                 : found->is_number_integer();
                require(fits, row);
                found->get_to(*value);
            }
        };
        if (found != nullptr) std::visit(read, member);
    }

    std::size_t position(std::size_t known, std::span<const char* const> names, const Row& row) override {
        const std::size_t found = Fields::position(known, names, row);
        require(found < names.size(), row);
        return found;
    }

    std::vector<std::string> keys(const std::vector<std::string>&) override {
        std::vector<std::string> names;
        for (const auto& member : here_->get_ref<const Json::object_t&>()) names.push_back(member.first);
        return names;
    }

    void section(const Row& row, const Body& body) override { enter(row, Json::value_t::object, body); }
    void enter_list(const Row& row, const Body& body) override { enter(row, Json::value_t::array, body); }
    bool has(std::string_view name, bool) override { return slot({name}) != nullptr; }
    std::size_t length(std::size_t) override { return here_->size(); }

    const Json* here_;
    std::size_t next_ = 0;
    const std::string& place_;
};

class FieldLister final : public Fields {
public:
    std::vector<FieldDescription> rows;

private:
    void section(const Row& row, const Body& body) override {
        path_.emplace_back(row.name.empty() ? "#" : row.name);
        rows.push_back({join(path_, "."), row.meaning, row.unit});
        body();
        path_.pop_back();
    }

    void scalar(Scalar, const Row& row) override {
        section(row, [] {});
    }
    void enter_list(const Row& row, const Body& body) override { section(row, body); }
    bool has(std::string_view, bool) override { return true; }
    std::size_t length(std::size_t) override { return 1; }
    std::vector<std::string> keys(const std::vector<std::string>&) override { return {"*"}; }

    std::vector<std::string> path_;
};

}  // namespace

std::size_t Fields::position(std::size_t known, std::span<const char* const> names, const Row& row) {
    std::string name = names[known];
    scalar(&name, row);
    return std::find(names.begin(), names.end(), name) - names.begin();
}

Json write_fields(const FieldTable& table) {
    Json json = Json::object();
    FieldWriter writer(json);
    table(writer);
    return json;
}

void read_fields(const Json& json, const std::string& place, const FieldTable& table) {
    if (!json.is_object()) refuse(place, "this is damaged: it should be a JSON object; make it again");
    FieldReader reader(json, place);
    table(reader);
}

std::vector<FieldDescription> field_descriptions() {
    FieldLister lister;
    Result().fields(lister);
    return lister.rows;
}

}  // namespace dlavp::platform
