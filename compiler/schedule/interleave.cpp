#include "dlavp/compiler/schedule/interleave.h"

#include <algorithm>

namespace dlavp::compiler::schedule {
namespace {

/// A step from further on would keep its result alive for long.
constexpr std::ptrdiff_t most_passed_steps = 8;

using Position = std::vector<Step>::iterator;

bool is_movable(const Step& step) { return !step.host() && !step.in_strips; }

/// Says whether the step reads a buffer that one of some others writes. Outside strips nothing is written twice, so no
/// other hazard can arise.
bool reads_result_of(const Target& target, const Step& step, Position first, Position end) {
    bool found = false;
    for_each_access(target, step, [&](BufferId id, std::uint64_t /*bytes*/, bool written) {
        const auto writes = [&](const Step& other) { return other.output.at.buffer == id; };
        found = found || (!written && std::any_of(first, end, writes));
    });
    return found;
}

}  // namespace

void interleave(const Target& target, const std::function<bool(const Step&)>& lets_pass, Plan& plan) {
    if (plan.steps.empty()) return;
    for (auto waiting = plan.steps.begin() + 1; waiting != plan.steps.end(); ++waiting) {
        const auto before = waiting - 1;
        if (before->host() || !is_movable(*waiting) || !reads_result_of(target, *waiting, before, waiting)) continue;
        const auto end = waiting + std::min(most_passed_steps + 1, plan.steps.end() - waiting);
        for (auto other = waiting + 1; other != end && is_movable(*other); ++other) {
            if (reads_result_of(target, *other, before, other)) continue;
            if (lets_pass(*waiting)) std::rotate(waiting, other, other + 1);
            break;
        }
    }
}

}  // namespace dlavp::compiler::schedule
