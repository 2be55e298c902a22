#pragma once

#include "dlavp/platform/lifelong/course.h"
#include "dlavp/platform/workloads/network/runner.h"

namespace dlavp::platform {

/// Where a lesson's cycles go. The first four are its forward pass.
enum class Bottleneck { mac_array, weight_supply, other_stalls, host_in_pass, learning };
inline constexpr std::array bottleneck_names{"mac_array", "weight_supply", "other_stalls", "host_in_pass", "learning"};

/// Sums over a run of consecutive lessons.
struct LessonWindow {
    std::uint64_t lessons = 0;
    std::uint64_t right = 0;  ///< predictions, each made before its label was used
    std::uint32_t nodes = 0;  ///< at the end
    std::array<std::uint64_t, bottleneck_names.size()> cycles{};
};

struct LearningOutcome {
    /// One workload, whose samples are the tests. Its `first` is a typical pass: each replaces it that is
    /// nearer to the mean so far.
    Measurements measured{};
    std::vector<LessonWindow> windows{};
    std::uint64_t expanded = 0;
    std::uint64_t generalised = 0;
    std::uint64_t tests_right = 0;
};

/// Takes each test's scores, as logits.
using ScoreSink = std::function<void(std::size_t test, std::vector<float> scores)>;

/// Runs the learning firmware through a course. SystemC allows one call in a process.
LearningOutcome teach(const SocSpec& spec, const Course& course, const ScoreSink& scores,
                      const std::function<void()>& sample_done);

std::span<const std::uint8_t> learning_firmware();

}  // namespace dlavp::platform
