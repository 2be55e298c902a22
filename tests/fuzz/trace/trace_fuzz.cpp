#include "dlavp/platform/traces/replay/trace_data.h"
#include "dlavp/support/error.h"

namespace {

template <typename Parse>
void may_refuse(Parse parse) {
    try {
        parse();
    } catch (const dlavp::InputError&) {
        return;
    }
}

}  // namespace

/// Both trace languages and both formats of their data files. Reference traces make good seeds.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace dlavp;
    const std::string_view text(reinterpret_cast<const char*>(data), size);
    may_refuse([&] { platform::parse_cfg(text, "fuzz.cfg", arch::nv_small); });
    may_refuse([&] { platform::parse_txn(text, "fuzz.txn", arch::nv_full); });
    may_refuse([&] { platform::parse_records(text, "fuzz.dat"); });
    may_refuse([&] { platform::parse_byte_lines(text, "fuzz.dat"); });
    return 0;
}
