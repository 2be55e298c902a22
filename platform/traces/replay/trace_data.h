#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dlavp/platform/traces/replay/trace.h"
#include "dlavp/support/files.h"

namespace dlavp::platform {

/// Bytes at an offset from where a data file is loaded.
struct DataRun {
    std::uint64_t offset = 0;
    Bytes bytes{};

    /// Those that lie within the first `size` of the file.
    std::span<const std::uint8_t> within(std::uint64_t size) const;
};

/// In the order of the file, so a later run overwrites an earlier one. Gaps are left alone.
using DataFile = std::vector<DataRun>;

/// The format that goes with .cfg: records of offset, size and payload. Both throw InputError.
DataFile parse_records(std::string_view text, const std::string& path);
/// The format that goes with .txn: lines of bytes, among header lines.
DataFile parse_byte_lines(std::string_view text, const std::string& path);

/// The files that a trace names, each read once.
class TraceData {
public:
    /// Reads all that the trace needs, so that a bad file is refused before anything runs.
    TraceData(const Trace& trace, const arch::Config& config);

    /// Null only for a CRC check that has no file of expected bytes.
    const DataFile* file(const TraceCommand& command);

private:
    const Trace& trace_;
    std::map<std::string, DataFile> files_;
};

}  // namespace dlavp::platform
