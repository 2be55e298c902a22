#include "dlavp/platform/traces/validate/validate.h"

#include <catch2/catch.hpp>

#include "dlavp/platform/traces/validate/presentation.h"
#include "dlavp/support/files.h"
#include "dlavp/tests/harness/reference_data.h"
#include "dlavp/tests/harness/temporary_folder.h"

namespace dlavp::platform {
namespace {

Comparison row_with(std::uint64_t rtl, std::uint64_t model) { return {.rtl = {rtl}, .model = {model}}; }

std::vector<std::string> missed_by(std::size_t exact_rows, const std::vector<Comparison>& others) {
    std::vector<Comparison> rows(exact_rows, row_with(1000, 1000));
    rows.insert(rows.end(), others.begin(), others.end());
    return summarise_errors(rows).all.missed_targets();
}

}  // namespace

TEST_CASE("the model meets its targets on the reference table, whatever the size of its chunks", "[slow]") {
    const std::string table = testing::reference_data("rtl/cycles.csv");
    const std::vector<Comparison> rows = compare_with_rtl({.table = table});
    INFO(validation_text(rows));
    const ValidationSummary summary = summarise_errors(rows);
    CHECK(summary.all.missed_targets().empty());
    // The targets leave far more room than the model needs, so a broken rule could hide in them.
    CHECK(summary.all.worst_error < 2);

    const std::vector<Comparison> by_bursts = compare_with_rtl({.table = table, .chunk_bytes = 1});
    for (std::size_t i = 0; i < rows.size(); ++i) {
        INFO(rows[i].trace << " at latency " << rows[i].latency);
        const Comparison chunks{.rtl = by_bursts[i].model, .model = rows[i].model};
        CHECK((chunks.error() <= 1 && chunks.beats_equal()));
    }
}

TEST_CASE("padded pooling at stride 1, and SDP on a full port, are within 1% of the RTL") {
    const std::vector<Comparison> rows = compare_with_rtl({.table = testing::reference_data("faults/cycles.csv")});
    INFO(validation_text(rows));
    for (const Comparison& row : rows) CHECK((std::abs(row.difference()) < 1 && row.beats_equal()));
}

TEST_CASE("small FIFOs with bursts of four are within 5% of the RTL behind a slow memory") {
    const std::vector<Comparison> rows = compare_with_rtl({.table = testing::reference_data("faults/slow_memory.csv")});
    INFO(validation_text(rows));
    for (const Comparison& row : rows) CHECK((std::abs(row.difference()) < 5 && row.beats_equal()));
}

// These are random layers without their data. Each of nv_full's engines and modes has one, and so has each way in which
// readers compete for a port.
TEST_CASE("nv_full's layers, and engines that share a port, are within 2% of the RTL") {
    const std::string table = testing::source_path("tests/platform/traces/validate/measured/cycles.csv");
    for (const Comparison& row : compare_with_rtl({.table = table})) {
        INFO(row.trace << " took " << row.model.cycles);
        CHECK((std::abs(row.difference()) < 2 && row.beats_equal()));
    }
}

TEST_CASE("each accuracy target can be missed on its own") {
    using Catch::Contains;
    CHECK(missed_by(0, {row_with(100, 129)}).empty());
    CHECK(missed_by(19, {row_with(1000, 1100)}).empty());
    const auto only = [](const std::vector<std::string>& missed) { return missed.size() == 1 ? missed[0] : ""; };
    CHECK_THAT(only(missed_by(0, {row_with(1000, 970)})), Contains("mean error is 3.00%"));
    CHECK_THAT(only(missed_by(9, {row_with(1000, 1060)})), Contains("90.0% of the rows"));
    CHECK_THAT(only(missed_by(19, {row_with(1000, 1101)})), Contains("worst error is 10.10%"));
    CHECK_THAT(only(missed_by(1, {{.rtl = {1000, 8}, .model = {1000, 9}}})), Contains("beats differ in 1 of 2"));
}

TEST_CASE("a bad table of measurements names the line and the cause") {
    const testing::TemporaryFolder folder;
    write_file(folder.path("a.cfg"), "");
    const auto read = [&](const std::string& row) {
        write_file(folder.path("t.csv"), "path,config,family,latency,cycles,read_beats,write_beats\n" + row);
        return read_rtl_measurements(folder.path("t.csv"));
    };
    using Catch::Contains;
    CHECK(read("a.cfg,nv_large,f,32,500,6,7").at(0).rtl.write_beats == 7);
    CHECK_THROWS_WITH(read(""), Contains("no measurements"));
    CHECK_THROWS_WITH(read("b.cfg,nv_small,f,32,500,6,7"), Contains("t.csv:2: error: there is no trace"));
    CHECK_THROWS_WITH(read("a.cfg,nv_smal,f,32,500,6,7"), Contains("did you mean 'nv_small'"));
    CHECK_THROWS_WITH(read("a.cfg,nv_small,f,32,0,6,7"), Contains("'cycles' must be a whole number from 1"));
    CHECK_THROWS_WITH(read("a.cfg,nv_small,f,32,500,6"), Contains("'write_beats' must be"));
}

TEST_CASE("a user's table needs four columns, and may change a preset") {
    const testing::TemporaryFolder folder;
    write_file(folder.path("a.cfg"), "");
    write_file(folder.path("t.csv"), "Path,Configuration,Latency,Cycles\na.cfg,nv_small  atomic_c=32,8,500\n");
    std::vector<Comparison> rows = read_rtl_measurements(folder.path("t.csv"));
    CHECK(rows.at(0).config.atomic_c == 32);
    rows[0].model = {500, 6, 7};
    CHECK(summarise_errors(rows).all.missed_targets().empty());
    CHECK_THAT(validation_text(rows), Catch::Contains("nv_small atomic_c=32") && !Catch::Contains("tuning"));
}

TEST_CASE("names stay text in the plot") {
    Comparison row = row_with(1000, 1010);
    row.name = "<b>";
    const std::string plot = validation_plot({row});
    CHECK_THAT(plot, Catch::StartsWith("<svg xmlns") && Catch::Contains("&#60;b&#62;") && !Catch::Contains("<b>"));
}

}  // namespace dlavp::platform
