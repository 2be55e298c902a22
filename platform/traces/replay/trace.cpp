#include "dlavp/platform/traces/replay/trace.h"

#include "dlavp/support/error.h"
#include "dlavp/support/files.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {

TraceLanguage trace_language(const std::string& path) {
    const std::string name = lower_case(path);
    if (name.ends_with(".txn")) return TraceLanguage::txn;
    if (!name.ends_with(".cfg")) refuse(path, "a trace's name must end in .cfg or .txn, which says its language");
    return TraceLanguage::cfg;
}

Trace read_trace(const std::string& path, const arch::Config& config) {
    const auto parse = trace_language(path) == TraceLanguage::txn ? parse_txn : parse_cfg;
    return parse(read_text(path, largest_trace_file), path, config);
}

}  // namespace dlavp::platform
