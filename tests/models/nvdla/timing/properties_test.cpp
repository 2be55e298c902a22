#include <catch2/catch.hpp>
#include <map>
#include <numeric>

#include "dlavp/models/nvdla/arch/footprint.h"
#include "dlavp/models/nvdla/timing/estimate.h"
#include "jobs.h"

namespace dlavp::timing {
namespace {

/// Calls check(generator, config, job) on seeded random jobs.
template <typename Check>
void for_random_jobs(unsigned count, Check check) {
    for (unsigned seed = 0; seed < count; ++seed) {
        INFO("seed " << seed);
        jobs::Generator generator(seed);
        const arch::Config config = generator.config();
        check(generator, config, generator.job(config));
    }
}

SimplePlatform with_latency(Cycles latency) { return {.dram = {latency}, .sram = {latency}}; }

Cycles accounted(const LayerReport& report) {
    return std::accumulate(report.stalls.begin(), report.stalls.end(), report.work);
}

/// A memory whose latency changes from chunk to chunk, and which replies as late as it may, so out of order.
class FickleBench final : public MemoryPort, public Listener {
public:
    FickleBench(const arch::Config& config, jobs::Generator& generator, const Options& options)
        : generator_(generator), accelerator_(config, *this, *this, options) {}

    void run(const std::vector<arch::Job>& jobs) {
        for (std::size_t id = 0; id < jobs.size(); ++id) accelerator_.submit(id, jobs[id], 0);
        while (!accelerator_.idle()) {
            const Cycles next = accelerator_.next_event();
            if (!replies_.empty() && replies_.begin()->first <= next) {
                const auto node = replies_.extract(replies_.begin());
                accelerator_.reply(node.mapped().first, node.mapped().second);
            } else {
                if (next == never) FAIL("deadlock");
                accelerator_.advance(next);
            }
        }
    }

    std::vector<Chunk> chunks;
    std::map<JobId, LayerReport> reports;
    std::map<Milestone, std::vector<JobId>> order;

private:
    void issue(const Chunk& chunk, Cycles now) override {
        if (now < latest_) FAIL("time runs backwards");
        latest_ = now;
        chunks.push_back(chunk);
        const Reply reply = fixed_latency_reply(chunk, now, generator_.between(1, 400), generator_.between(1, 3));
        replies_.insert({reply.first, {chunk.tag, reply}});
    }
    void reached(JobId job, Milestone milestone, Cycles) override { order[milestone].push_back(job); }
    void finished(JobId job, const LayerReport& report) override { reports[job] = report; }

    jobs::Generator& generator_;
    Accelerator accelerator_;
    std::multimap<Cycles, std::pair<std::uint64_t, Reply>> replies_;
    Cycles latest_ = 0;
};

}  // namespace

TEST_CASE("work and stalls add up to a layer's length, and two runs agree") {
    for_random_jobs(300, [](jobs::Generator& generator, const arch::Config& config, const arch::Job& job) {
        const SimplePlatform platform = with_latency(generator.between(1, 500));
        const LayerReport report = estimate(config, job, platform);
        REQUIRE(accounted(report) == report.cycles());
        REQUIRE(*std::min_element(report.stalls.begin(), report.stalls.end()) >= 0);
        REQUIRE(report == estimate(config, job, platform));
    });
}

TEST_CASE("no layer beats its MAC or bandwidth bound") {
    for_random_jobs(300, [](jobs::Generator& generator, const arch::Config& config, const arch::Job& job) {
        const double cycles_per_beat = generator.between(1, 4);
        const LayerReport report = estimate(config, job, {.dram = {1, cycles_per_beat}});
        const auto cycles = static_cast<std::uint64_t>(report.cycles());
        for (const Traffic& port : {report.dram, report.sram})
            REQUIRE(cycles >= std::max(port.read_beats, port.write_beats));
        if (cycles_per_beat > 1)
            REQUIRE(cycles >= (report.dram.read_beats + report.dram.write_beats) * cycles_per_beat);
        if (!job.has_conv()) return;
        const std::uint64_t macs = job.conv.output.positions() * job.conv.weights.kernels *
                                   job.conv.weights.kernel.positions() * job.conv.weights.kernel.channels;
        REQUIRE(static_cast<std::uint64_t>(report.work) * config.macs() >= macs);
    });
}

TEST_CASE("markedly slower memory never speeds a network up") {
    for_random_jobs(100, [](jobs::Generator& generator, const arch::Config& config, const arch::Job& first) {
        const std::vector<arch::Job> jobs{first, generator.job(config), generator.job(config), generator.job(config)};
        const std::vector<QueuedJob> network{{&jobs[0]}, {&jobs[1], 0}, {&jobs[2], 1}, {&jobs[3], 2}};
        const auto total = [&](SimpleMemory memory) {
            Cycles end = 0;
            for (const LayerReport& report : estimate(config, network, {memory, memory}))
                end = std::max(end, report.end);
            return end;
        };
        const Cycles fast = total({16});
        REQUIRE(total({200}) >= fast);
        REQUIRE(total({16, 4}) >= fast);
    });
}

TEST_CASE("chunks of one burst and of the default size agree within 1%", "[slow]") {
    for_random_jobs(200, [](jobs::Generator& generator, const arch::Config& config, const arch::Job& job) {
        SimplePlatform platform = with_latency(generator.between(1, 200));
        platform.options = {};
        const LayerReport usual = estimate(config, job, platform);
        platform.options.chunk_bytes = 1;
        const LayerReport fine = estimate(config, job, platform);
        CHECK(std::abs(usual.cycles() - fine.cycles()) <= std::max<Cycles>(30, fine.cycles() / 100));
        REQUIRE(usual.dram == fine.dram);
    });
}

TEST_CASE("overlapping layers keep their order and their footprints on a fickle memory") {
    for_random_jobs(60, [](jobs::Generator& generator, const arch::Config& config, const arch::Job& first) {
        const std::vector<arch::Job> jobs{first, generator.job(config)};
        FickleBench bench(config, generator, {.chunk_bytes = 64U << generator.between(0, 8)});
        bench.run(jobs);

        for (const auto& unit : bench.order) REQUIRE(std::is_sorted(unit.second.begin(), unit.second.end()));
        std::uint64_t reported = 0;
        for (const auto& entry : bench.reports) {
            const LayerReport& report = entry.second;
            REQUIRE(accounted(report) == report.cycles());
            reported += report.dram.write_beats + report.sram.write_beats;
        }
        std::uint64_t written = 0;
        for (const Chunk& chunk : bench.chunks) written += chunk.write ? chunk.beats : 0;
        REQUIRE(written == reported);

        std::uint64_t footprint = 0;
        for (const arch::Job& job : jobs) {
            arch::for_each_region(config, job, [&](arch::Role role, const arch::Region& region) {
                footprint += role == arch::Role::output ? region.bytes() : 0;
            });
        }
        if (!config.older_design) REQUIRE(written * config.bus_bytes() == footprint);
    });
}

}  // namespace dlavp::timing
