#include "dlavp/platform/run/expectations.h"

#include <cmath>

#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

ExpectationOutcome check_expectation(const Json& result, const Expectation& expectation) {
    const Setting& setting = expectation.setting;
    const Json& actual = named_field(result, expectation.field, setting);
    Json limit;
    double miss = 0;
    if (actual.is_number()) {
        limit = setting.number();
        const double excess = actual.get<double>() - setting.number();
        const bool allowed = expectation.bound == (excess < 0 ? Bound::max : Bound::min);
        miss = allowed ? 0 : std::abs(excess / (limit == 0 ? 1 : setting.number()));
    } else {
        if (expectation.bound != Bound::equals) setting.refuse("this field is no number, so it can only be equalled");
        limit = actual.is_boolean() ? Json(setting.flag()) : Json(setting.text());
        miss = limit == actual ? 0 : 1;
    }
    return {expectation.field, expectation.bound, {json_line(limit)}, {json_line(actual)}, miss == 0, miss};
}

std::string advice_on_missing(const Json& result, const std::string& name) {
    if (is_field_name(name) && find_field(result, name) == nullptr) {
        return "accuracy needs inputs and a mode that computes values, top1 needs labels too, and 'mode: functional' "
               "counts no cycles";
    }
    const std::string section = split(name, '.').front();
    std::vector<std::string> names;
    const Json scalars = scalar_fields(result);
    for (const auto& field : scalars.items()) {
        if (is_under(field.key(), section) || !result.contains(section)) names.push_back(field.key());
    }
    return result.contains(section) || closest(name, names) ? suggest(name, names) : "'dlavp fields' lists the fields";
}

}  // namespace

const Json& named_field(const Json& result, const std::string& name, const Setting& setting) {
    const Json* field = find_field(result, name);
    if (field == nullptr || !field->is_primitive()) {
        setting.value.place.refuse(fmt::format("this run's result has no field '{}'", name),
                                   advice_on_missing(result, name), setting.key);
    }
    return *field;
}

void check_field_names(const Scenario& scenario, const Result& blank) {
    if (scenario.expectations.empty() && scenario.sweep.objectives.empty()) return;
    const Json json = to_json(blank);
    const auto check = [&](const std::string& field, const Setting& setting) {
        const bool settled = is_under(field, "accuracy") || is_under(field, "cycles") || !is_field_name(field);
        if (settled) named_field(json, field, setting);
    };
    for (const Expectation& expectation : scenario.expectations) check(expectation.field, expectation.setting);
    for (const Objective& objective : scenario.sweep.objectives) check(objective.field, objective.setting);
}

std::vector<ExpectationOutcome> check_expectations(const Json& result, const std::vector<Expectation>& expectations) {
    std::vector<ExpectationOutcome> outcomes;
    outcomes.reserve(expectations.size());
    for (const Expectation& expectation : expectations) outcomes.push_back(check_expectation(result, expectation));
    return outcomes;
}

}  // namespace dlavp::platform
