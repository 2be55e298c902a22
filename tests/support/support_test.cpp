#include <unistd.h>

#include <catch2/catch.hpp>
#include <csignal>

#include "dlavp/support/csv.h"
#include "dlavp/support/error.h"
#include "dlavp/support/files.h"
#include "dlavp/support/parallel.h"
#include "dlavp/support/processes.h"
#include "dlavp/support/text.h"
#include "dlavp/tests/harness/temporary_folder.h"

namespace dlavp {

using namespace std::string_literals;
using Catch::Contains;

TEST_CASE("a table's columns are found under a title, in any case") {
    const testing::TemporaryFolder folder;
    const CsvTable table(folder.write("t.csv", "Measurements\n\nPATH,Read Beats\na.cfg,7\n"));
    REQUIRE(table.rows().size() == 1);
    CHECK(table.cell(table.rows()[0], "read_beats") == "7");
}

TEST_CASE("a child that runs out of memory is no internal error") {
    CHECK_THROWS_AS(run_in_child([]() -> std::string { throw std::bad_alloc(); }), std::bad_alloc);
}

TEST_CASE("text reads the same however it was saved") {
    const testing::TemporaryFolder folder;
    for (const std::string& saved : {"a\nb"s, "\xef\xbb\xbf"s + "a\r\nb", "a\rb"s, "\xff\xfe"s + "a\0\r\0\n\0b\0"s}) {
        CHECK(read_text(folder.write("text", saved)) == "a\nb");
    }
}

TEST_CASE("a file that is missing or too large is refused by name") {
    const testing::TemporaryFolder folder;
    CHECK_THROWS_WITH(read_file(folder.path("absent")), Contains("absent: error: cannot read"));
    CHECK_THROWS_WITH(read_file(folder.write("big", "12345"), 4), Contains("has 5 bytes"));
}

TEST_CASE("a table reads the same with any separator") {
    const testing::TemporaryFolder folder;
    for (const char* saved : {"a,b\n\n\"x,y\", 2\n", "a;b;\n;;\nx,y;2;", "a\tb\r\n\r\nx,y\t2\r\n"}) {
        const CsvTable table(folder.write("table.csv", saved));
        REQUIRE(table.rows().size() == 1);
        CHECK(table.rows()[0].line == 3);
        CHECK(table.cell(table.rows()[0], "a") == "x,y");
        CHECK(table.cell(table.rows()[0], "b") == "2");
    }
    CHECK_THROWS_WITH(read_csv(folder.write("open.csv", "a\nb\"c\n")), Contains("open.csv:2: error: a stray"));
}

TEST_CASE("a misspelling gets the nearest word or else the list") {
    CHECK(suggest("chanels", {"ranks", "channels"}) == "did you mean 'channels'?");
    CHECK(suggest("colour", {"ranks", "channels"}) == "expected one of: ranks, channels");
}

TEST_CASE("threads report the failure with the lowest index") {
    const auto fail_from_three = [](std::size_t index) {
        if (index >= 3) throw InputError(std::to_string(index));
    };
    CHECK_THROWS_WITH(parallel_for(50, 4, fail_from_three), "3");
}

TEST_CASE("each way that a child can end is told apart") {
    using Kind = ChildOutcome::Kind;
    const auto work = [](std::size_t index) {
        if (index == 1) throw InputError("bad");
        if (index == 2) throw SimulationFault("stuck");
        if (index == 3) raise(SIGKILL);
        if (index == 4) pause();
        return std::string(200'000, 'x');
    };
    std::vector<ChildOutcome> outcomes(5);
    run_in_children(5, {.jobs = 5, .seconds = 2}, work, [&](std::size_t i, const auto& end) { outcomes[i] = end; });
    CHECK(outcomes[0].value().size() == 200'000);
    CHECK_THROWS_AS(outcomes[1].value(), InputError);
    CHECK_THROWS_AS(outcomes[2].value(), SimulationFault);
    CHECK(outcomes[3].kind == Kind::crashed);
    CHECK(outcomes[4].kind == Kind::timed_out);
}

}  // namespace dlavp
