#include "dlavp/platform/traces/replay/replay.h"

#include <catch2/catch.hpp>
#include <filesystem>
#include <map>

#include "dlavp/platform/traces/replay/trace_data.h"
#include "dlavp/support/csv.h"
#include "dlavp/support/error.h"
#include "dlavp/support/processes.h"
#include "dlavp/support/text.h"
#include "dlavp/tests/harness/reference_data.h"
#include "dlavp/tests/harness/temporary_folder.h"
#include "plugins/late_design.h"

namespace dlavp::platform {
namespace {

using Catch::Contains;

/// From "UNIT.REGISTER=VALUE" for each word.
std::string writes(const std::string& words) {
    std::string text;
    for (const std::string& word : split(words, ' ')) {
        const std::vector<std::string> sides = split(word, '=');
        if (sides.size() == 2) text += fmt::format("reg_write(NVDLA_{}_0, {});\n", sides[0], sides[1]);
    }
    return text;
}

/// A 1 x 1 convolution of 32 x 32 x 8 at 0x10000 with 8 kernels at 0x20000, to 0x30000.
const std::string convolution = writes(
    "CDMA.D_MISC_CFG=0 CDMA.D_DATAIN_SIZE_0=0x1f001f CDMA.D_DATAIN_SIZE_1=7 CDMA.D_DAIN_RAM_TYPE=1 "
    "CDMA.D_DAIN_ADDR_LOW_0=0x10000 CDMA.D_LINE_STRIDE=256 CDMA.D_SURF_STRIDE=8192 CDMA.D_ENTRY_PER_SLICE=31 "
    "CDMA.D_WEIGHT_SIZE_0=7 CDMA.D_WEIGHT_SIZE_1=7 CDMA.D_WEIGHT_RAM_TYPE=1 CDMA.D_WEIGHT_ADDR_LOW=0x20000 "
    "CDMA.D_WEIGHT_BYTES=64 CDMA.D_BANK=1 CSC.D_MISC_CFG=0 CSC.D_DATAIN_SIZE_EXT_0=0x1f001f CSC.D_DATAIN_SIZE_EXT_1=7 "
    "CSC.D_ENTRY_PER_SLICE=31 CSC.D_WEIGHT_SIZE_EXT_1=0x70007 CSC.D_DATAOUT_SIZE_0=0x1f001f CSC.D_DATAOUT_SIZE_1=7 "
    "CSC.D_ATOMICS=1023 CSC.D_RELEASE=31 CSC.D_BANK=1 CMAC_A.D_MISC_CFG=0 CMAC_B.D_MISC_CFG=0 CACC.D_MISC_CFG=0 "
    "CACC.D_DATAOUT_SIZE_0=0x1f001f CACC.D_DATAOUT_SIZE_1=7 SDP.D_DATA_CUBE_WIDTH=31 SDP.D_DATA_CUBE_HEIGHT=31 "
    "SDP.D_DATA_CUBE_CHANNEL=7 SDP.D_FEATURE_MODE_CFG=1 SDP.D_DST_DMA_CFG=1 SDP.D_DST_BASE_ADDR_LOW=0x30000 "
    "SDP.D_DST_LINE_STRIDE=256 SDP.D_DST_SURFACE_STRIDE=8192 SDP.D_CVT_SCALE=1");
const std::string most_enables =
    "SDP.D_OP_ENABLE=1 CACC.D_OP_ENABLE=1 CMAC_A.D_OP_ENABLE=1 CSC.D_OP_ENABLE=1 CDMA.D_OP_ENABLE=1 ";
const std::string all_enables = " CMAC_B.D_OP_ENABLE=1 " + most_enables;
const std::string await_sdp = "intr_notify(SDP_0, done);\n";
/// Pools one atom into 0x40000, once given its address. Like NVIDIA's driver, it leaves PDP_RDMA.D_FLYING_MODE alone.
const std::string pooling =
    " PDP.D_OPERATION_MODE_CFG=0x11 PDP.D_DST_RAM_CFG=1 PDP.D_DST_BASE_ADDR_LOW=0x40000 "
    "PDP_RDMA.D_SRC_RAM_CFG=1 PDP.D_OP_ENABLE=1 PDP_RDMA.D_OP_ENABLE=1";

/// Its failures and warnings.
std::string play(const std::string& text, const std::string& path = "case.cfg") {
    return run_in_child([&] {
        const ReplayResult result = replay(parse_cfg(text, path, arch::nv_small), {});
        return join(result.failures, "\n") + join(result.warnings, "\n");
    });
}

TEST_CASE("each fault names the register, its value and the rule") {
    const auto [changes, subject, rule] = GENERATE(table<std::string, std::string, std::string>({
        {"SDP.D_DATA_CUBE_WIDTH=30" + all_enables, "CACC.D_DATAOUT_SIZE_0 = 0x1f001f",
         "but SDP.D_DATA_CUBE_WIDTH = 0x1e"},
        {"CSC.D_ATOMICS=5" + all_enables, "CSC.D_ATOMICS = 0x5", "width times its height"},
        {most_enables, "CMAC_B.D_OP_ENABLE = 0 in group 0", "missing enable"},
        {"SDP.D_DP_BS_CFG=0x58 SDP.D_DP_BS_ALU_CFG=1" + all_enables, "SDP_RDMA.D_OP_ENABLE = 0", "missing enable"},
        {"SDP.S_POINTER=1" + all_enables, "SDP is enabled in group 1", "group 0 is next"},
        {"CDMA.D_BANK=0 CSC.D_BANK=0" + all_enables, "CDMA.D_BANK = 0x0", "too few data banks"},
        {"CDMA.D_DAIN_ADDR_LOW_0=0x10004" + all_enables, "CDMA.D_DAIN_ADDR_LOW_0 = 0x10004", "memory atom, 8 bytes"},
        {"SDP.D_DST_LINE_STRIDE=260" + all_enables, "SDP.D_DST_LINE_STRIDE = 0x104", "multiples of the memory atom"},
        {"CDMA.D_DAIN_MAP=1 CDMA.D_LINE_STRIDE=512" + all_enables, "CDMA.D_DAIN_MAP = 0x1", "line packed only if"},
        {"CDMA.D_MISC_CFG=1" + all_enables, "CDMA.D_MISC_CFG = 0x1", "has no Winograd"},
        {"SDP.D_DST_DMA_CFG=0" + all_enables, "SDP.D_DST_DMA_CFG = 0x0", "no SRAM port"},
        {"BDMA.CFG_OP=1", "BDMA.CFG_OP", "lacks that unit"},
        {"SDP.D_DST_BASE_ADDR_LOW=0xfffffff8" + all_enables, "D_DST_BASE_ADDR_LOW = 0xfffffff8", "outside memory"},
        {all_enables + "SDP.D_CVT_SHIFT=2", "0x2 to SDP.D_CVT_SHIFT", "already enabled"},
        {all_enables + "PDP_RDMA.D_SRC_BASE_ADDR_LOW=0x30100" + pooling, "layer 1 (pdp) on core 0 reads its input",
         "layer 0 (conv+sdp) on core 0 writes its output"},
        {"", "waits for an interrupt that cannot come", "no unit is enabled"},
    }));
    const std::string trace = convolution + writes(changes) + await_sdp;
    CHECK_THROWS_AS(play(trace), SimulationFault);
    CHECK_THROWS_WITH(play(trace), Contains(subject) && Contains(rule) && Contains("case.cfg:") &&
                                       Contains("Last register accesses"));
}

TEST_CASE("what the hardware tolerates runs, with a warning at most") {
    CHECK(play(convolution + writes(all_enables) + await_sdp).empty());
    CHECK(play(convolution + writes("SDP.D_DST_BASE_ADDR_LOW=0x10000" + all_enables) + await_sdp).empty());
    CHECK(
        play(convolution + writes(all_enables + "PDP_RDMA.D_SRC_BASE_ADDR_LOW=0x10000" + pooling) + await_sdp).empty());
    CHECK_THAT(play(convolution + writes("SDP.D_DP_EW_CFG=0x52" + all_enables) + await_sdp),
               Contains("no element-wise stage"));
    CHECK_THAT(play(convolution + writes("CDMA.D_MISC_CFG=0x10000 CSC.D_MISC_CFG=0x10000" + all_enables) + await_sdp),
               Contains("kept nothing"));
}

/// The CRCs of its checks, on an input and weights that differ from byte to byte.
std::string crcs_of(const std::string& text) {
    const testing::TemporaryFolder folder;
    std::string data = "{";
    for (unsigned i = 0; i < 8192; ++i)
        data += fmt::format("{{offset:{}, size:1, payload:{:#x}}},\n", i, i * i / 7 % 5);
    folder.write("data.dat", data + "}");
    const std::string loads = "mem_load(pri_mem, 0x10000, \"data.dat\");\nmem_load(pri_mem, 0x20000, \"data.dat\");\n";
    return run_in_child([&] {
        const ReplayResult result = replay(parse_cfg(loads + text, folder.path("a.cfg"), arch::nv_small), {});
        return std::to_string(result.crcs.at(0)) + join(result.warnings, "\n");
    });
}

const std::string conv_enables =
    " CACC.D_OP_ENABLE=1 CMAC_A.D_OP_ENABLE=1 CMAC_B.D_OP_ENABLE=1 CSC.D_OP_ENABLE=1 CDMA.D_OP_ENABLE=1";
const std::string check_output = "check_crc(done, 1, 0x30000, 8192, 0);\n";

TEST_CASE("software may wait for CDMA, and reuse the input's memory, before it enables SDP") {
    const std::string wait = GENERATE("intr_notify(CDMA_DAT_0, a);\nintr_notify(CDMA_WT_0, b);\n",
                                      "poll_reg_equal(NVDLA_CDMA.D_OP_ENABLE_0, 0);\n");
    CHECK(crcs_of(convolution + writes(conv_enables) + wait + "mem_init(pri_mem, 0x10000, 8192, ALL_ZERO);\n" +
                  writes("SDP.D_OP_ENABLE=1") + await_sdp + check_output) ==
          crcs_of(convolution + writes(all_enables) + await_sdp + check_output));
    for (const char* endless : {"intr_notify(CACC_0, a);", "poll_reg_equal(NVDLA_CACC.D_OP_ENABLE_0, 0);"}) {
        CHECK_THROWS_WITH(play(convolution + writes(conv_enables) + endless),
                          Contains("SDP.D_OP_ENABLE = 0 in group 0"));
    }
}

TEST_CASE("a convolution starts with the slices that the one before did not release") {
    // The first layer leaves lines 24 to 31, and the second adds lines 0 to 23.
    const std::string first =
        convolution + writes("CSC.D_RELEASE=23" + all_enables) + await_sdp +
        writes(
            "CDMA.S_POINTER=1 CSC.S_POINTER=1 CMAC_A.S_POINTER=1 CMAC_B.S_POINTER=1 CACC.S_POINTER=1 SDP.S_POINTER=1") +
        convolution + writes("CDMA.D_MISC_CFG=0x10000 CSC.D_MISC_CFG=0x10000 SDP.D_DST_BASE_ADDR_LOW=0x40000");
    const std::string second = writes("CDMA.D_DATAIN_SIZE_0=0x17001f" + all_enables) + "intr_notify(SDP_1, done);\n";
    const auto crc = [&](unsigned address, unsigned lines) {
        return crcs_of(first + second + fmt::format("check_crc(done, 1, {}, {}, 0);", address, lines * 256));
    };
    CHECK(crc(0x40000, 8) == crc(0x30000 + 24 * 256, 8));
    CHECK(crc(0x40000 + 8 * 256, 24) == crc(0x30000, 24));
    CHECK(crc(0x40000, 8) != crc(0x30000, 8));
    CHECK_THROWS_WITH(play(first + writes(all_enables)), Contains("left 8 slices in CBUF and CDMA adds 32"));
}

TEST_CASE("a failed check names the first element that differs") {
    const testing::TemporaryFolder folder;
    folder.write("expected0.dat",
                 "{\n{offset:0x20, size:1, payload:0x00} ,\n{offset:0x21d, size:2, payload:0x07 0x08}\n}");
    CHECK_THAT(play(convolution + writes(all_enables) + await_sdp + "check_crc(done, 1, 0x30000, 8192, 0);",
                    folder.path("a.cfg")),
               Contains("(c, y, x) = (5, 2, 3) of layer 0 (conv+sdp), at 0x3021d: 0x00 where expected0.dat has 0x07"));
}

TEST_CASE("on a design, layers overlap, and an interrupt that is being cleared is not taken for the next") {
    const std::string layer =
        " PDP.D_OPERATION_MODE_CFG=0x11 PDP.D_DST_RAM_CFG=1 PDP_RDMA.D_SRC_RAM_CFG=1 PDP_RDMA.D_OP_ENABLE=1 "
        "PDP.D_OP_ENABLE=1 ";
    const std::string text = writes("PDP.D_DST_BASE_ADDR_LOW=0x40000" + layer +
                                    "PDP.S_POINTER=1 PDP_RDMA.S_POINTER=1 PDP.D_DST_BASE_ADDR_LOW=0x50000" + layer) +
                             "intr_notify(PDP_0, first);\nintr_notify(PDP_1, second);\n";
    const std::string cycles = run_in_child([&] {
        const Trace trace = parse_cfg(text, "case.cfg", arch::nv_small);
        return std::to_string(replay(trace, {.cosimulation = {.plugin = LATE_DESIGN}}).counts.cycles);
    });
    CHECK(cycles == std::to_string(testing::late_design::write_cycles + testing::late_design::layer_cycles));
}

TEST_CASE("with batches, CACC must know whether SDP's output starts on an odd atom") {
    const auto fault = [](const std::string& changes) {
        const std::string batches =
            "CDMA.D_LINE_STRIDE=1024 CDMA.D_SURF_STRIDE=32768 CDMA.D_WEIGHT_BYTES=128 CDMA.D_BANK=7 CSC.D_BANK=7 "
            "CDMA.D_BATCH_NUMBER=1 CSC.D_BATCH_NUMBER=1 CACC.D_BATCH_NUMBER=1 SDP.D_FEATURE_MODE_CFG=0x101 "
            "SDP.D_DST_LINE_STRIDE=1024 SDP.D_DST_SURFACE_STRIDE=65536 SDP.D_DST_BATCH_STRIDE=65536 "
            "SDP.D_DP_BS_CFG=1 SDP.D_DP_BN_CFG=1 SDP.D_DP_EW_CFG=1 ";
        const std::string text = convolution + writes(batches + changes + all_enables) + await_sdp;
        return run_in_child([&]() -> std::string {
            try {
                replay(parse_cfg(text, "case.cfg", arch::nv_full), {.config = arch::nv_full});
                return "";
            } catch (const SimulationFault& error) {
                return error.what();
            }
        });
    };
    CHECK(fault("SDP.D_DST_BASE_ADDR_LOW=0x30020 CACC.D_DATAOUT_ADDR=0x20").empty());
    CHECK_THAT(fault("SDP.D_DST_BASE_ADDR_LOW=0x30020"), Contains("CACC.D_DATAOUT_ADDR = 0x0") && Contains("pairs"));
    CHECK_THAT(fault("SDP.D_DST_LINE_STRIDE=1056"), Contains("CACC.D_LINE_STRIDE = 0x0"));
}

TEST_CASE("a bad trace is refused with its place and cause") {
    const auto [text, message] = GENERATE(table<std::string, std::string>({
        {"// nothing\n", "has no commands"},
        {"\n  reg_wirte(NVDLA_SDP.S_POINTER_0, 1);",
         "t:2:3: error: unknown command 'reg_wirte'; did you mean 'reg_write'?"},
        {"reg_write(NVDLA_SDP.S_POINTR_0, 1);", "did you mean 'NVDLA_SDP.S_POINTER_0'?"},
        {"reg_write(NVDLA_SDP.S_POINTER_0, 0x100000000);", "t:1:34: error: a value must be at most 0xffffffff"},
        {"reg_write(NVDLA_SDP.S_POINTER_0, 1", "expected ')', but the file ends"},
        {"mem_init(pri_mem, 0xffffff00, 0x200, ALL_ZERO);", "a size must be at most 0x100"},
        {"mem_load(pri_mem, 0, \"absent.dat\");", "t:1: error: there is no file absent.dat"},
    }));
    const auto open = [](const std::string& cfg) {
        const Trace trace = parse_cfg(cfg, "t", arch::nv_small);
        const TraceData data(trace, arch::nv_small);
    };
    CHECK_THROWS_WITH(open(text), Contains(message));
}

TEST_CASE("bad .txn lines and data files are refused") {
    CHECK_THROWS_WITH(parse_txn("write_reg 0x1\n0x2", "t", arch::nv_full),
                      Contains("expected a value, but the line ends"));
    CHECK_THROWS_WITH(parse_txn("wait", "t", arch::nv_small), Contains("--config nv_full"));
    CHECK_THROWS_WITH(parse_records("{{offset:0, size:2, payload:0x01}}", "d"), Contains("its payload has 1 bytes"));
    CHECK_THROWS_WITH(parse_byte_lines("W = 8\n0x01 0x100", "d"),
                      Contains("d:2:6: error: a byte must be at most 0xff"));
}

TEST_CASE("every reference trace and layer gives the RTL's bytes", "[slow]") {
    namespace fs = std::filesystem;
    const std::string root = testing::reference_data("rtl");
    // nv_small_256 lacks the element-wise stage as nv_small does, and has the same traces that ask for it.
    std::map<std::string, std::string> rtl_crcs;
    const CsvTable status(root + "/traces/status.csv");
    for (const CsvRow& row : status.rows()) {
        if (status.cell(row, "rtl_result") != "crc_mismatch") continue;
        rtl_crcs[fs::path(status.cell(row, "path")).filename()] = status.cell(row, "rtl_crc");
    }
    std::size_t played = 0;
    for (const arch::Preset& preset : arch::presets) {
        for (const fs::path folder : {root + "/traces/" + preset.name, root + "/layers/" + preset.name}) {
            if (!fs::exists(folder)) continue;
            for (const fs::path& path : fs::recursive_directory_iterator(folder)) {
                if (path.extension() != ".cfg" && path.extension() != ".txn") continue;
                const bool differs = !preset.config.sdp_ew && rtl_crcs.contains(path.filename());
                INFO(path);
                CHECK(run_in_child([&] {
                          const ReplayResult result =
                              replay(read_trace(path, preset.config), {.config = preset.config});
                          return differs ? fmt::format("{:#x}", result.crcs.at(0)) : join(result.failures, "\n");
                      }) == (differs ? rtl_crcs[path.filename()] : ""));
                ++played;
            }
        }
    }
    CHECK(played > status.rows().size());
}

}  // namespace
}  // namespace dlavp::platform
