#include "dlavp/compiler/match/egraph/pattern.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace dlavp::egraph {
namespace {

constexpr std::size_t deepest_pattern = 32;

bool take(std::string_view& text, char sign) {
    const bool found = text.starts_with(sign);
    if (found) text.remove_prefix(1);
    return found;
}

std::string_view take_word(std::string_view& text) {
    const std::string_view word = text.substr(0, text.find_first_of("():| "));
    text.remove_prefix(word.size());
    return word;
}

void expect(bool holds, const char* what, std::string_view found) {
    if (!holds) throw std::logic_error(std::string("a pattern needs ") + what + " at '" + std::string(found) + "'");
}

}  // namespace

Pattern::Pattern(std::string_view text, const Vocabulary& vocabulary) {
    parse(text, vocabulary, {}, 1);
    expect(text.empty(), "its end", text);
}

void Pattern::parse(std::string_view& text, const Vocabulary& vocabulary, Part part, std::size_t level) {
    expect(level <= deepest_pattern, "fewer levels", text);
    const bool is_node = part.is_node = take(text, '(');
    if (text.starts_with('?')) part.variable = take_word(text);
    expect(is_node || !part.variable.empty() || take(text, '_'), "a bracket, a variable or _", text);
    for (bool more = is_node && (part.variable.empty() || take(text, ':')); more; more = take(text, '|')) {
        const std::string_view name = take_word(text);
        const std::vector<Kind> named = vocabulary(name);
        expect(!named.empty(), "a known name", name);
        part.kinds.insert(part.kinds.end(), named.begin(), named.end());
    }
    const std::size_t index = parts_.size();
    parts_.push_back(std::move(part));
    if (!is_node) return;
    depth_ = std::max(depth_, level);
    for (std::size_t slot = 0; take(text, ' '); ++slot) {
        parts_[index].operands.push_back(parts_.size());
        parse(text, vocabulary, {.parent = index, .slot = slot}, level + 1);
    }
    expect(take(text, ')'), "a closing bracket", text);
}

std::optional<std::size_t> Pattern::part_named(std::string_view variable) const {
    const auto found = std::ranges::find(parts_, variable, &Part::variable);
    return found == parts_.end() ? std::nullopt : std::optional<std::size_t>(found - parts_.begin());
}

bool Pattern::accepts(const EGraph& graph, std::size_t part, NodeId id) const {
    const std::vector<Kind>& kinds = parts_[part].kinds;
    return std::ranges::find(kinds, graph.node(id).kind) != kinds.end() && !graph.is_retired(id) &&
           graph.node(id).operands.size() >= parts_[part].operands.size();
}

/// Tries every way to bind the next part. Its parent comes before it, and so is bound already.
void Pattern::extend(const EGraph& graph, Match& match, std::vector<Match>& matches) const {
    const std::size_t index = match.size();
    if (index == parts_.size()) return matches.push_back(match);
    const Part& part = parts_[index];
    const ClassId operand = graph.operand(match[part.parent], part.slot);
    const std::size_t first = part.variable.empty() ? index : part_named(part.variable).value_or(index);
    if (first < index && graph.find(match[first]) != operand) return;
    const auto bind = [&](NodeId id) {
        match.push_back(id);
        extend(graph, match, matches);
        match.pop_back();
    };
    if (!part.is_node) return bind(operand);
    for (const NodeId member : graph.members(operand)) {
        if (accepts(graph, index, member)) bind(member);
    }
}

std::vector<Match> Pattern::search(const EGraph& graph, NodeId root) const {
    if (!accepts(graph, 0, root)) return {};
    std::vector<Match> matches;
    Match match{root};
    extend(graph, match, matches);
    return matches;
}

}  // namespace dlavp::egraph
