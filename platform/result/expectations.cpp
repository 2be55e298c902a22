#include "dlavp/platform/result/expectations.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

Json check_expectation(const Json& result, const Expectation& expectation) {
    using Bound = Expectation::Bound;
    const Setting& setting = expectation.setting;
    const Json& actual = named_field(result, expectation.field, setting);
    Json entry{{"field", expectation.field},
               {"bound", std::array{"min", "max", "equals"}[static_cast<std::size_t>(expectation.bound)]},
               {"limit", nullptr},
               {"actual", actual}};
    double miss = 0;
    if (actual.is_number()) {
        const double limit = setting.number();
        const double excess = actual.get<double>() - limit;
        const bool allowed = expectation.bound == (excess < 0 ? Bound::max : Bound::min);
        entry["limit"] = limit;
        miss = allowed ? 0 : std::abs(excess / (limit == 0 ? 1 : limit));
    } else {
        if (expectation.bound != Bound::equals) setting.refuse("this field is no number, so it can only be equalled");
        entry["limit"] = actual.is_boolean() ? Json(setting.flag()) : Json(setting.text());
        miss = entry["limit"] == actual ? 0 : 1;
    }
    entry["met"] = miss == 0;
    entry["miss"] = miss;
    return entry;
}

std::string advice_on_missing(const Json& result, const std::string& name) {
    const std::string mode = result.value("mode", "");
    const std::string section = name.substr(0, name.find('.'));
    std::vector<std::string> names;
    for (const auto& field : scalar_fields(result)) {
        if (field.first.starts_with(section + ".") || !result.contains(section)) names.push_back(field.first);
    }
    std::string spelling = suggest(name, names);
    if (spelling.starts_with("did you mean")) return spelling;
    if (section == "accuracy") return "accuracy needs inputs and a mode that computes values; top1 needs labels too";
    if (result.contains(section)) return spelling;
    return mode == "functional" ? "'mode: functional' counts no cycles; see result.json for its fields"
                                : "see result.json for the fields";
}

}  // namespace

const Json& named_field(const Json& result, const std::string& name, const Setting& setting) {
    const Json* field = find_field(result, name);
    if (field == nullptr || !field->is_primitive()) {
        setting.value.place.refuse(fmt::format("this run's result has no field '{}'", name),
                                   advice_on_missing(result, name));
    }
    return *field;
}

Json check_expectations(const Json& result, const std::vector<Expectation>& expectations) {
    Json entries = Json::array();
    for (const Expectation& expectation : expectations) entries.push_back(check_expectation(result, expectation));
    return entries;
}

std::vector<std::string> missed_expectations(const Json& result) {
    std::vector<std::string> sentences;
    for (const Json& entry : result.value("expectations", Json::array())) {
        if (entry.at("met") == true) continue;
        const char* relation = entry.at("bound") == "min" ? "at least " : entry.at("bound") == "max" ? "at most " : "";
        const bool distinct = readable_text(entry.at("actual")) != readable_text(entry.at("limit"));
        const auto text = distinct ? readable_text : exact_text;
        sentences.push_back(fmt::format("{} is {}, but should be {}{}", exact_text(entry.at("field")),
                                        text(entry.at("actual")), relation, text(entry.at("limit"))));
    }
    return sentences;
}

}  // namespace dlavp::platform
