#include <catch2/catch.hpp>
#include <map>
#include <random>
#include <set>

#include "dlavp/models/dram/dram_timing.h"
#include "dlavp/models/dram/fixed_latency.h"
#include "dlavp/models/dram/storage.h"
#include "dlavp/support/error.h"

namespace dlavp::dram {
namespace {

using bus::nanosecond;
using bus::Time;

/// Every time differs from every other, so that no test passes by the wrong rule. A cycle is a nanosecond.
// clang-format off
constexpr DramSpec distinct{
    .data_rate = 2000, .channels = 1, .ranks = 2, .bank_groups = 4, .banks = 4, .width = 64, .burst_length = 8,
    .row_bytes = 8192, .interleave_bytes = 256, .group_interleave = 1, .bank_hash = 0,
    .t_cl = 17, .t_cwl = 12, .t_rcd = 19, .t_rp = 15, .t_ras = 41, .t_rtp = 10, .t_wr = 23, .t_wtr = 9, .t_rtw = 3,
    .t_rtrs = 2, .t_ccd_l = 6, .t_rrd_s = 5, .t_rrd_l = 8, .t_faw = 31, .t_rfc = 300, .t_refi = 5000,
    .controller_latency = 20, .queue_depth = 8, .write_batch = 1};
// clang-format on
constexpr Tick burst_ticks = distinct.burst_length / 2;

constexpr Place at(std::uint32_t group, std::uint32_t bank, std::uint32_t row) {
    return {.rank = group / distinct.bank_groups, .group = group, .bank = group * distinct.banks + bank, .row = row};
}

struct Commands {
    Tick read(const Place& place, Tick arrival) {
        Tick floor = arrival;
        return channel.read({place}, arrival, 0, floor).last;
    }
    Tick write(const Place& place, Tick arrival, bool between_reads = true) {
        if (!between_reads) return channel.write({place}, channel.opening_for_writes(arrival), arrival, 0);
        Tick command = 0;
        const Run run{place};
        channel.write_between_reads({&run, 1}, arrival, {&command, 1});
        return command;
    }

    Statistics statistics{};
    Channel channel{distinct, statistics};
};

/// Opens row 0 of some banks long before the tick 1000.
Commands& with_open_rows(Commands& commands) {
    for (const std::uint32_t group : {4U, 1U, 0U}) commands.read(at(group, 0, 0), 500 - 100 * Tick{group});
    return commands;
}

/// `probe` gives the command tick of a request that arrives at its argument. It must wait if it comes one cycle before
/// `on_time`, and not if it comes then.
void check_bound(Tick on_time, Tick command, const std::function<Tick(Commands&, Tick)>& probe) {
    for (const Tick offset : {-1, 0, 1}) {
        Commands commands;
        CHECK(probe(with_open_rows(commands), on_time + offset) == command + std::max<Tick>(offset, 0));
    }
}

TEST_CASE("t_rcd separates an activate from its read") {
    Commands commands;
    CHECK(commands.read(at(0, 0, 0), 100) == 100 + distinct.t_rcd);
    CHECK(commands.read(at(0, 0, 0), 200) == 200);
    CHECK(commands.statistics.row_misses == 1);
    CHECK(commands.statistics.row_hits == 1);
}

TEST_CASE("t_rp separates a precharge from the activate") {
    Commands commands;
    CHECK(with_open_rows(commands).read(at(0, 0, 1), 1000) == 1000 + distinct.t_rp + distinct.t_rcd);
    CHECK(commands.statistics.row_conflicts == 1);
}

TEST_CASE("t_ras keeps a row open after its activate") {
    check_bound(1000 + distinct.t_ras, 1000 + distinct.t_ras + distinct.t_rp + distinct.t_rcd,
                [](Commands& commands, Tick arrival) {
                    commands.read(at(0, 1, 0), 1000);
                    return commands.read(at(0, 1, 1), arrival);
                });
}

TEST_CASE("t_rtp keeps a row open after a read") {
    check_bound(1000 + distinct.t_rtp, 1000 + distinct.t_rtp + distinct.t_rp + distinct.t_rcd,
                [](Commands& commands, Tick arrival) {
                    commands.read(at(0, 0, 0), 1000);
                    return commands.read(at(0, 0, 1), arrival);
                });
}

TEST_CASE("t_cwl and t_wr keep a row open after a write") {
    constexpr Tick closable = 1000 + distinct.t_cwl + burst_ticks + distinct.t_wr;
    check_bound(closable, closable + distinct.t_rp + distinct.t_rcd, [](Commands& commands, Tick arrival) {
        commands.write(at(0, 0, 0), 1000);
        return commands.read(at(0, 0, 1), arrival);
    });
}

TEST_CASE("reads are a burst apart, t_ccd_l in one group, and t_rtrs more across ranks") {
    const auto [group, gap] = GENERATE(
        table<std::uint32_t, Tick>({{1, burst_ticks}, {0, distinct.t_ccd_l}, {4, burst_ticks + distinct.t_rtrs}}));
    const Place second = at(group, 0, 0);
    check_bound(1000 + gap, 1000 + gap, [&](Commands& commands, Tick arrival) {
        commands.read(at(0, 0, 0), 1000);
        return commands.read(second, arrival);
    });
}

TEST_CASE("t_rtw separates read data from write data") {
    const bool between_reads = GENERATE(false, true);
    constexpr Tick allowed = 1000 + distinct.t_cl + burst_ticks + distinct.t_rtw - distinct.t_cwl;
    check_bound(allowed, allowed, [&](Commands& commands, Tick arrival) {
        commands.read(at(0, 0, 0), 1000);
        return commands.write(at(1, 0, 0), arrival, between_reads);
    });
}

TEST_CASE("t_wtr separates write data from a read") {
    const bool between_reads = GENERATE(false, true);
    constexpr Tick allowed = 1000 + distinct.t_cwl + burst_ticks + distinct.t_wtr;
    check_bound(allowed, allowed, [&](Commands& commands, Tick arrival) {
        commands.write(at(0, 0, 0), 1000, between_reads);
        return commands.read(at(1, 0, 0), arrival);
    });
}

TEST_CASE("t_wtr_s takes its place for a read in another bank group") {
    DramSpec spec = distinct;
    spec.t_wtr_s = 4;
    const bool between_reads = GENERATE(false, true);
    const std::uint32_t group = GENERATE(0, 1);
    Commands commands{.channel = {spec, commands.statistics}};
    with_open_rows(commands).write(at(0, 0, 0), 1000, between_reads);
    const Tick end = 1000 + spec.t_cwl + burst_ticks;
    CHECK(commands.read(at(group, 0, 0), 1001) == end + (group == 0 ? spec.t_wtr : spec.t_wtr_s));
}

TEST_CASE("activates are t_rrd_s apart, and t_rrd_l in one group") {
    const auto [group, gap] = GENERATE(table<std::uint32_t, Tick>({{3, distinct.t_rrd_s}, {2, distinct.t_rrd_l}}));
    const Place second = at(group, 2, 0);
    check_bound(1000 + gap, 1000 + gap + distinct.t_rcd, [&](Commands& commands, Tick arrival) {
        commands.read(at(2, 1, 0), 1000);
        return commands.read(second, arrival);
    });
}

TEST_CASE("t_faw holds at most four activates") {
    check_bound(1000 + distinct.t_faw, 1000 + distinct.t_faw + distinct.t_rcd, [](Commands& commands, Tick arrival) {
        for (std::uint32_t group = 0; group < 4; ++group) commands.read(at(group, 1, 0), 1000);
        return commands.read(at(0, 2, 0), arrival);
    });
}

TEST_CASE("activates that wait for t_faw keep its pace") {
    Commands commands;
    Tick last = 0;
    for (std::uint32_t visit = 0; visit <= 400; ++visit) last = commands.read(at(visit % 4, visit / 4 % 4, visit), 0);
    CHECK(last - distinct.t_rcd == Approx(100 * distinct.t_faw).margin(distinct.t_faw));
}

TEST_CASE("where bursts are short, rows that are opened for one each are bound by the command bus") {
    DramSpec spec = distinct;
    spec.clock_ratio = 2;
    spec.t_ccd_l = spec.t_rrd_s = spec.t_rrd_l = spec.t_ras = 2;
    spec.t_faw = 0;
    spec.t_act = 3;
    Commands commands{.channel = {spec, commands.statistics}};
    Tick last = 0;
    for (std::uint32_t visit = 0; visit < 400; ++visit) last = commands.read(at(visit % 4, visit / 4 % 4, visit), 0);
    CHECK(last == Approx(400 * (spec.t_act + 2)).epsilon(0.03));
}

TEST_CASE("a ready read overtakes an older one that waits for its bank") {
    Commands commands;
    const Tick older = with_open_rows(commands).read(at(0, 0, 1), 1000);
    CHECK(commands.read(at(1, 0, 0), 1001) == 1001);
    CHECK(older > 1001);
}

Time answer(MemoryTiming& memory, std::uint64_t address, Time start, std::uint32_t bytes = 64, bool write = false) {
    return memory.reserve({address, bytes, write, start}, start).last_beat;
}

constexpr Time hit_latency = (distinct.controller_latency + distinct.t_cl + burst_ticks) * nanosecond;

TEST_CASE("a row hit takes t_cl, the burst and the controller's latency") {
    DramTiming memory(distinct);
    answer(memory, 0, 0);
    CHECK(answer(memory, 256, 500 * nanosecond) == 500 * nanosecond + hit_latency);
}

TEST_CASE("every t_refi, refresh closes the rows and stops the DRAM for t_rp and t_rfc") {
    const Time interval = distinct.t_refi * nanosecond;
    const Time refresh = GENERATE(1, 3) * interval - (distinct.t_rfc + distinct.t_rp) * nanosecond;
    const bool in_time = GENERATE(true, false);
    DramTiming memory(distinct);
    answer(memory, 0, refresh - 500 * nanosecond);
    const Time start = in_time ? refresh - nanosecond : refresh;
    const Time command = in_time ? start : refresh + (distinct.t_rfc + distinct.t_rp + distinct.t_rcd) * nanosecond;
    CHECK(answer(memory, 256, start) == command + hit_latency);
}

TEST_CASE("t_dqsck delays read data, and with it the turn to writing") {
    DramSpec spec = distinct;
    spec.t_dqsck = 7;
    DramTiming memory(spec);
    answer(memory, 0, 0);
    CHECK(answer(memory, 256, 500 * nanosecond) == (500 + 7) * nanosecond + hit_latency);

    Commands commands{.channel = {spec, commands.statistics}};
    with_open_rows(commands).read(at(0, 0, 0), 1000);
    constexpr Tick allowed = 1000 + distinct.t_cl + 7 + burst_ticks + distinct.t_rtw - distinct.t_cwl;
    CHECK(commands.write(at(1, 0, 0), allowed - 1) == allowed);
}

TEST_CASE("a refresh waits for t_rp_ab where that is longer than t_rp") {
    DramSpec spec = distinct;
    spec.t_rp_ab = 22;
    const Time refresh = (spec.t_refi - spec.t_rfc - spec.t_rp_ab) * nanosecond;
    const bool in_time = GENERATE(true, false);
    DramTiming memory(spec);
    answer(memory, 0, refresh - 500 * nanosecond);
    const Time start = in_time ? refresh - nanosecond : refresh;
    CHECK(answer(memory, 256, start) == (in_time ? start : (spec.t_refi + spec.t_rcd) * nanosecond) + hit_latency);
}

TEST_CASE("per-bank refresh stops one set of banks, closes its rows, and leaves the others alone") {
    DramSpec spec = distinct;
    spec.per_bank_refresh = 1;
    spec.refresh_sets = 4;
    spec.t_rfc_pb = 130;
    spec.t_refi_pb = 1000;
    Commands commands{.channel = {spec, commands.statistics}};
    for (const std::uint32_t bank : {0, 1}) commands.read(at(2, bank, 0), 500);
    // Ticks stand still while the set is being closed.
    const Tick due = 1000 - spec.t_rtp - spec.t_rp;
    CHECK(commands.read(at(2, 0, 0), due - 1) == due - 1);
    CHECK(commands.read(at(2, 1, 0), due + 10) == due + 10);
    CHECK(commands.read(at(2, 0, 0), due + 20) == due + spec.t_rfc_pb + spec.t_rcd);
    CHECK(commands.read(at(2, 1, 0), 2500) == 2500 + spec.t_rcd);
    CHECK(commands.read(at(2, 0, 0), 5 * due - 1) == 5 * due - 1);
    // A precharge that runs into the refresh must wait for its end.
    CHECK(commands.read(at(2, 0, 1), 5 * due - 1) == 5 * due + spec.t_rfc_pb + spec.t_rcd);
}

TEST_CASE("reads cannot use the gaps between the writes of one bank group") {
    DramSpec spec = distinct;
    spec.t_ccd_l_wr = 40;
    Commands commands{.channel = {spec, commands.statistics}};
    with_open_rows(commands);
    const Run run{at(0, 0, 0), 8};
    Tick last = 0;
    commands.channel.write_between_reads({&run, 1}, 1000, {&last, 1});
    CHECK(commands.read(at(1, 0, 0), 1050) >= last + spec.t_cwl + burst_ticks + spec.t_wtr);
}

TEST_CASE("a read that arrives during a batch of writes to its own bank group waits for t_wtr") {
    DramSpec spec = distinct;
    spec.t_ccd_l_wr = 40;
    spec.t_wtr = 60;
    spec.t_wtr_s = 4;
    Commands commands{.channel = {spec, commands.statistics}};
    with_open_rows(commands);
    const Run run{at(0, 0, 0), 8};
    Tick last = 0;
    commands.channel.write_between_reads({&run, 1}, 1000, {&last, 1});
    CHECK(commands.read(at(0, 0, 0), 1050) >= last + spec.t_cwl + burst_ticks + spec.t_wtr);
}

TEST_CASE("t_wtr_s does not count where there is one bank group") {
    DramSpec spec = distinct;
    spec.t_wtr_s = 4;
    spec.bank_groups = 1;
    CHECK(spec.write_to_read() == spec.t_wtr);
}

TEST_CASE("writes in one group are t_ccd_l_wr apart") {
    DramSpec spec = distinct;
    spec.t_ccd_l_wr = 29;
    Commands commands{.channel = {spec, commands.statistics}};
    with_open_rows(commands).write(at(0, 0, 0), 1000, false);
    CHECK(commands.write(at(0, 0, 0), 1028, false) == 1029);
}

TEST_CASE("with a clock ratio, times count the slower clock and a burst takes as long as before") {
    DramSpec spec = distinct;
    spec.clock_ratio = 4;
    DramTiming memory(spec);
    answer(memory, 0, 0);
    CHECK(answer(memory, 256, 2000 * nanosecond) ==
          (2000 + 4 * (spec.controller_latency + spec.t_cl) + burst_ticks) * nanosecond);
}

TEST_CASE("another data rate changes only the transfer's share of a read") {
    for (const DramPreset& preset : dram_presets()) {
        INFO(preset.name);
        const DramSpec& slow = preset.spec;
        const DramSpec fast = at_data_rate(slow, 2 * slow.data_rate);
        const auto first_read = [](const DramSpec& spec) {
            DramTiming memory(spec);
            return static_cast<double>(answer(memory, 0, 0, spec.burst_bytes()));
        };
        const double transfer_ps = 1e6 * slow.burst_length / slow.data_rate;
        CHECK(first_read(slow) - first_read(fast) == Approx(transfer_ps / 2).margin(5));
        CHECK(fast.refresh_length() == 2 * slow.refresh_length());
        CHECK(fast.t_refi == 2 * slow.t_refi);
        CHECK(fast.t_ccd_l == (slow.bank_groups > 1 ? 2 : 1) * slow.t_ccd_l);
        for (const std::uint32_t rate : {100, 20000}) CHECK(broken_rule(at_data_rate(slow, rate)).empty());
    }
}

TEST_CASE("adjacent beats of one ID share a DRAM burst") {
    const std::uint32_t ids = GENERATE(1, 8);
    DramTiming memory(distinct);
    for (std::uint32_t beat = 0; beat < 8; ++beat) memory.reserve({beat * 8ULL, 8, false, 0, {.id = beat % ids}}, 0);
    CHECK(memory.statistics().row_hits + memory.statistics().row_misses == ids);
}

TEST_CASE("writes are answered once queued, until the queue is full") {
    DramSpec spec = distinct;
    spec.write_batch = 4;
    DramTiming memory(spec);
    // The first leaves the queue at once, with its activate.
    for (std::uint64_t burst = 0; burst <= spec.queue_depth; ++burst) {
        CHECK(answer(memory, burst * 256, 0, 64, true) == spec.controller_latency * nanosecond);
    }
    CHECK(answer(memory, 4096, 0, 64, true) == (spec.controller_latency + spec.t_rcd + spec.t_ccd_l) * nanosecond);
}

/// Writes that have a row of their own in the second bank group, beside reads in the first.
struct Mixed {
    Mixed() {
        answer(memory, 0, 0);
        answer(memory, 64, 0);
    }
    static DramSpec spec() {
        DramSpec spec = distinct;
        spec.queue_depth = 16;
        spec.write_batch = 12;
        spec.write_rest = 3;
        return spec;
    }
    void write(std::uint64_t count, Tick tick) {
        for (std::uint64_t burst = 0; burst < count; ++burst)
            answer(memory, 64 + 256 * burst, tick * nanosecond, 64, true);
    }
    /// Gives the tick of its command.
    Tick read(Tick tick) {
        return static_cast<Tick>((answer(memory, 0, tick * nanosecond) - hit_latency) / nanosecond);
    }

    DramTiming memory{spec()};
};

constexpr Tick write_to_read = distinct.t_cwl + burst_ticks + distinct.t_wtr;

TEST_CASE("a write goes at once when no read waits") {
    Mixed mixed;
    mixed.write(1, 1000);
    CHECK(mixed.read(1001) == 1000 + write_to_read);
}

TEST_CASE("a write that has not gone yet gives way to a read") {
    Mixed mixed;
    mixed.read(1000);
    mixed.write(1, 1001);
    CHECK(mixed.read(1010) == 1010);
}

TEST_CASE("a read waits until only write_rest writes are left") {
    Mixed mixed;
    mixed.write(8, 1000);
    CHECK(mixed.read(1001) == 1000 + (8 - 3 - 1) * distinct.t_ccd_l + write_to_read);
}

TEST_CASE("writes go between the reads only once write_batch have gathered") {
    const auto last_read = [](std::uint64_t writes) {
        Mixed mixed;
        for (int read = 0; read < 8; ++read) answer(mixed.memory, 0, 1000 * nanosecond, 32);
        mixed.write(writes, 1001);
        for (int read = 0; read < 8; ++read) answer(mixed.memory, 0, 1002 * nanosecond, 32);
        return mixed.read(1002);
    };
    CHECK(last_read(11) == last_read(0));
    const Tick writing = last_read(12) - last_read(0) - distinct.t_wtr - distinct.t_cl;
    CHECK(writing == Approx((12 - 3) * distinct.t_ccd_l).margin(distinct.t_ccd_l));
}

TEST_CASE("the writes that stay behind are those that would wait longest") {
    Commands commands;
    std::array<Run, 4> batch{{{at(0, 0, 0)}, {at(0, 0, 1)}, {at(1, 0, 0), 4}, {at(2, 0, 0)}}};
    commands.channel.leave_out_slowest(batch, 3);
    CHECK(std::array{batch[0].bursts, batch[1].bursts, batch[2].bursts, batch[3].bursts} ==
          std::array<std::uint32_t, 4>{1, 0, 2, 1});
}

TEST_CASE("slow writes cost a reader with a short window the same, whichever is reserved first") {
    enum class Writes { none, as_chunks_before, one_by_one_after };
    const auto end_of_reads = [](Writes writes) {
        DramTiming memory(*find_dram_preset("lpddr4-3200"));
        constexpr Time spacing = 47 * nanosecond;
        constexpr std::uint64_t base = 1 << 20 | 4096;
        const bus::ChunkShape writer{.id = 1, .beat_bytes = 32, .pace = spacing};
        if (writes == Writes::as_chunks_before) memory.reserve({base, 1 << 16, true, 0, writer}, 0);
        Time now = 0;
        for (std::uint64_t address = 0, written = 0; address < 1 << 15; address += 512) {
            const bus::ChunkShape reader{
                .beat_bytes = 8, .window = 8, .pace = nanosecond, .turnaround = 14 * nanosecond};
            now = memory.reserve({address, 512, false, now, reader}, now).last_beat;
            for (; writes == Writes::one_by_one_after && written * spacing < now; ++written)
                memory.reserve({base + 32 * written, 32, true, written * spacing, writer}, written * spacing);
        }
        return static_cast<double>(now);
    };
    CHECK(end_of_reads(Writes::as_chunks_before) > 1.06 * end_of_reads(Writes::none));
    CHECK(end_of_reads(Writes::one_by_one_after) == Approx(end_of_reads(Writes::as_chunks_before)).epsilon(0.03));
}

TEST_CASE("an overdue chunk takes as long as any, but is out of the way of the next") {
    const auto times = [](Time overdue) {
        DramTiming memory(distinct);
        constexpr Time now = 2000 * nanosecond;
        const Time own = memory.reserve({0, 2048, false, now, {.id = 1, .overdue = overdue}}, now).last_beat;
        return std::pair(own, answer(memory, 2048, now) - now);
    };
    CHECK(times(500 * nanosecond).first == times(0).first);
    CHECK(times(500 * nanosecond).second == hit_latency);
    CHECK(times(0).second > 2 * hit_latency);
}

TEST_CASE("requests that run ahead of their pace hide a row miss, and gain no more than that") {
    const auto times = [](Time lead) {
        DramTiming memory(distinct);
        const bus::ChunkShape shape{.beat_bytes = 8, .pace = 2 * nanosecond, .beat_time = nanosecond, .lead = lead};
        return memory.reserve({0, 1024, false, 1000 * nanosecond, shape}, 1000 * nanosecond);
    };
    const Time on_schedule = 1000 * nanosecond + hit_latency;
    CHECK(times(0).first_beat == on_schedule + distinct.t_rcd * nanosecond);
    CHECK(times(200 * nanosecond).first_beat == on_schedule);
    CHECK(times(200 * nanosecond).last_beat == on_schedule + 127 * 2 * nanosecond);
}

TEST_CASE("a lead that grows from chunk to chunk hides the row misses of a stream at the port's full rate") {
    const auto last_answer = [](Time most) {
        DramTiming memory(*find_dram_preset("lpddr4-3200"));
        Time last = 0;
        for (std::uint64_t beat = 0; beat < 3072; beat += 32) {
            const Time now = beat * nanosecond;
            const bus::ChunkShape shape{.beat_bytes = 8,
                                        .window = 256,
                                        .pace = nanosecond,
                                        .beat_time = nanosecond,
                                        .lead = std::min(now / 2, most)};
            last =
                memory.reserve({beat * 8 + beat / 1024 * ((1 << 18) + (1 << 15) - 8192), 256, false, now, shape}, now)
                    .last_beat;
        }
        return last;
    };
    CHECK(last_answer(200 * nanosecond) + 15 * nanosecond < last_answer(0));
}

TEST_CASE("a queue of reads holds queue_depth bursts however slowly they leave") {
    const auto last_answer = [](std::uint32_t beat_bytes) {
        DramTiming memory(*find_dram_preset("lpddr4-4266"));
        std::mt19937 random(5);
        Time last = 0;
        for (int request = 0; request < 500; ++request)
            last = memory.reserve({random() % (1 << 20) * 128, 128, false, 0, {.beat_bytes = beat_bytes}}, 0).last_beat;
        return static_cast<double>(last);
    };
    // Beats that are no power of two are followed one by one, and not in stretches.
    CHECK(last_answer(128) == Approx(last_answer(96)).epsilon(0.02));
}

TEST_CASE("a timeline takes and finds the same cycles as a plain list of them") {
    std::mt19937 random(11);
    Timeline timeline;
    std::vector<bool> taken(20000);
    const auto find = [&](Tick from, bool value) {
        return std::find(taken.begin() + from, taken.end(), value) - taken.begin();
    };
    for (Tick now = 0; now < 15000; now += static_cast<Tick>(random() % 16)) {
        const Tick from = now + static_cast<Tick>(random() % 100);
        const auto length = static_cast<std::uint32_t>(1 + random() % 10);
        REQUIRE(timeline.first_free(from) == find(from, false));
        REQUIRE(std::min<Tick>(timeline.first_taken(from), std::ssize(taken)) == find(from, true));
        if (random() % 4 == 0) {
            timeline.mark(from, from + length);
            std::fill_n(taken.begin() + from, length, true);
        } else {
            Tick last = from;
            for (std::uint32_t cycle = 0; cycle < length; ++cycle) taken[last = find(last, false)] = true;
            REQUIRE(timeline.take(from, length) == last + 1 - length);
        }
        if (random() % 50 == 0) timeline.forget_before(now);
    }
}

TEST_CASE("a tick's time leads back to it, for a minute and at any data rate") {
    for (const std::uint32_t rate : {100, 1600, 2400, 4266, 19999}) {
        DramClock clock(at_data_rate(distinct, rate));
        for (Tick tick = 1; clock.time(tick) < 60 * bus::second; tick += tick / 3 + 1) {
            REQUIRE(clock.tick(clock.time(tick)) == tick);
            REQUIRE(clock.tick(clock.time(tick) + 2) == tick + 1);
        }
    }
}

TEST_CASE("each preset is legal, and streams at its peak less refresh") {
    for (const DramPreset& preset : dram_presets()) {
        INFO(preset.name);
        const DramSpec& spec = preset.spec;
        REQUIRE(broken_rule(spec).empty());
        DramTiming memory(spec);
        const double rate = (1 << 20) / (static_cast<double>(answer(memory, 0, 0, 1 << 20)) / bus::second);
        const double ceiling =
            spec.peak_bytes_per_second() * (1 - 1.0 * spec.refresh_length() / spec.refresh_interval());
        // With per-bank refresh, the stream waits whenever it meets the bank whose turn it is.
        CHECK(rate == Approx(ceiling).epsilon(spec.per_bank_refresh != 0 ? 0.1 : 0.02));
    }
}

TEST_CASE("impossible DRAMs are named") {
    const auto rule = [](std::uint32_t DramSpec::*member, std::uint32_t value) {
        DramSpec spec = distinct;
        spec.*member = value;
        return broken_rule(spec);
    };
    CHECK(rule(&DramSpec::channels, 3) == "channels is 3, and must be a power of two");
    CHECK(rule(&DramSpec::t_cl, 0) == "t_cl is 0, and must be from 1 to 1000");
    CHECK_THAT(rule(&DramSpec::t_refi, 400), Catch::StartsWith("t_refi must be at least twice"));
}

TEST_CASE("the address map spreads rows evenly, and a stride of one row over all banks") {
    for (const DramPreset& preset : dram_presets()) {
        const DramSpec& spec = preset.spec;
        const AddressMap map(spec);
        const std::uint32_t banks = spec.bank_groups * spec.banks;
        const std::uint64_t row = spec.row_bytes / spec.burst_bytes();
        const std::uint64_t all_banks = row * banks * spec.channels;
        std::map<std::uint32_t, std::uint64_t> bursts;
        std::set<std::uint32_t> strided;
        for (std::uint64_t burst = 5 * all_banks; burst < 6 * all_banks; ++burst) {
            ++bursts[map.place(burst).channel * banks + map.place(burst).bank];
        }
        for (std::uint64_t step = 0; step < banks; ++step) strided.insert(map.place(step * all_banks).bank);
        for (const auto& bank : bursts) CHECK(bank.second == row);
        CHECK(strided.size() == banks);
    }
}

TEST_CASE("runs cover exactly the bursts of a range") {
    std::mt19937 random(3);
    for (int trial = 0; trial < 200; ++trial) {
        DramSpec spec = distinct;
        spec.channels = 1U << random() % 3;
        spec.interleave_bytes = 32U << random() % 12;
        spec.group_interleave = random() % 2;
        const AddressMap map(spec);
        const std::uint64_t row_set = map.row_set_bytes() / spec.burst_bytes();
        const std::uint64_t first = random() % 100000;
        const std::uint64_t end = std::min(first + 1 + random() % 50, (first / row_set + 1) * row_set);
        std::map<std::array<std::uint32_t, 3>, std::uint32_t> expected;
        auto found = expected;
        const auto key = [](const Place& place) { return std::array{place.channel, place.bank, place.row}; };
        for (std::uint64_t burst = first; burst < end; ++burst) ++expected[key(map.place(burst))];
        map.for_each_run(first, end,
                         [&](const Run& run, std::uint32_t /*in_channel*/) { found[key(run.place)] += run.bursts; });
        CHECK(found == expected);
    }
}

TEST_CASE("row statistics count every burst of a stretch") {
    DramTiming memory(distinct);
    memory.reserve({0, 16384, false, 0, {.beat_bytes = 32}}, 0);
    CHECK(memory.statistics().row_misses == distinct.bank_groups);
    CHECK(memory.statistics().row_hits == 16384 / 64 - distinct.bank_groups);
}

TEST_CASE("one chunk takes as long as its beats sent one by one") {
    std::mt19937 random(7);
    for (int trial = 0; trial < 40; ++trial) {
        const auto make = [&]() -> std::unique_ptr<MemoryTiming> {
            if (trial % 4 == 0) return std::make_unique<FixedLatency>(FixedLatencySpec{.beat_bytes = 32});
            return std::make_unique<DramTiming>(dram_presets()[trial % dram_presets().size()].spec);
        };
        const bus::ChunkShape shape{.beat_bytes = 8U << random() % 3,
                                    .window = 4U << random() % 6,
                                    .pace = (1 + random() % 8) * nanosecond,
                                    .turnaround = 14 * nanosecond,
                                    .beat_time = nanosecond};
        const bus::Chunk whole{random() % 4096 * 32, 1024 * shape.beat_bytes, trial % 3 == 0, 0, shape};
        const auto memory = make();
        std::vector<Time> answers;
        for (Time request = 0; answers.size() < whole.beats(); request += shape.pace) {
            const std::size_t beat = answers.size();
            if (beat >= shape.window) request = std::max(request, answers[beat - shape.window] + shape.turnaround);
            const bus::Chunk one{whole.address + beat * shape.beat_bytes, shape.beat_bytes, whole.write, request,
                                 shape};
            answers.push_back(memory->reserve(one, request).last_beat);
        }
        const bus::ChunkTimes times = make()->reserve(whole, 0);
        INFO("trial " << trial << ": " << shape.window << " beats of " << shape.beat_bytes << " every " << shape.pace);
        CHECK(times.first_beat == answers.front());
        // A stretch spreads the delay of a row miss over its beats, so a window that only just binds feels it less.
        const bool in_stretches = trial % 4 != 0 && shape.window * shape.beat_bytes > 128;
        CHECK(times.last_beat == Approx(answers.back()).epsilon(in_stretches ? 0.02 : 0));
    }
}

TEST_CASE("any mix of chunks on any controller is answered in order, and no faster than the data bus") {
    std::mt19937 random(13);
    const auto below = [&](std::uint32_t limit) { return static_cast<std::uint32_t>(random() % limit); };
    for (int trial = 0; trial < 100; ++trial) {
        DramSpec spec = dram_presets()[trial % dram_presets().size()].spec;
        spec.ranks = 1U << below(2);
        spec.queue_depth = 2 + below(40);
        spec.write_batch = 1 + below(40);
        spec.write_rest = below(20);
        DramTiming memory(spec);
        std::array<Time, 6> answered{};
        Time now = 0;
        for (int number = 0; number < 200; ++number) {
            const std::uint32_t stream = below(6);
            const bus::ChunkShape shape{.id = stream / 2,
                                        .beat_bytes = 8U << below(4),
                                        .window = below(2) << below(9),
                                        .pace = Time{below(2)} * below(20000)};
            now += below(1U << below(20));
            const bus::Chunk chunk{below(1U << 14U) * std::uint64_t{64}, (1 + below(1U << below(9))) * shape.beat_bytes,
                                   stream % 2 != 0, now, shape};
            const bus::ChunkTimes times = memory.reserve(chunk, now);
            REQUIRE((times.first_beat >= std::max(now, answered[stream]) && times.last_beat >= times.first_beat));
            answered[stream] = times.last_beat;
        }
        const Statistics& moved = memory.statistics();
        const double queued = 3.0 * (spec.queue_depth + spec.bank_groups * spec.banks) * spec.channels;
        const double bytes =
            (static_cast<double>(moved.read_bursts + moved.write_bursts) - queued) * spec.burst_bytes();
        const auto seconds = static_cast<double>(std::ranges::max(answered)) / bus::second;
        CHECK(bytes <= seconds * spec.peak_bytes_per_second());
    }
}

TEST_CASE("fixed latency shares each direction's beats between chunks") {
    const bool single_port = GENERATE(false, true);
    FixedLatency memory({.latency = 32, .beat_bytes = 8, .single_port = single_port});
    CHECK(answer(memory, 0, 0, 800) == (32 + 99) * nanosecond);
    CHECK(answer(memory, 0, 0, 800) == (32 + 199) * nanosecond);
    CHECK(answer(memory, 0, 0, 800, true) == (32 + (single_port ? 299 : 99)) * nanosecond);
}

TEST_CASE("storage reads as zero, keeps what is written, and refuses what lies outside") {
    Storage storage(std::uint64_t{2} << 30);
    const std::vector<std::uint8_t> written(10000, 7);
    std::vector<std::uint8_t> expected(written.size() + 1, 7);
    std::vector<std::uint8_t> found(expected.size());
    const std::uint64_t place = storage.size() - found.size();
    storage.write(place + 1, written);
    storage.zero(place + 10, 9000);
    storage.read(place, found);
    expected[0] = 0;
    std::fill_n(expected.begin() + 10, 9000, 0);
    CHECK(found == expected);
    CHECK_THROWS_AS(storage.read(place + 1, found), SimulationFault);
}

}  // namespace
}  // namespace dlavp::dram
