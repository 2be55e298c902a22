#include "dlavp/platform/traces/replay/trace_data.h"

#include <unistd.h>

#include <algorithm>

#include "dlavp/platform/traces/replay/scanner.h"
#include "dlavp/support/error.h"

namespace dlavp::platform {
namespace {

void expect_key(Scanner& in, const char* key) {
    if (in.word(key) != key)
        in.fail(fmt::format("expected '{}': a record is {{offset:N, size:N, payload:BYTES}}", key));
    in.expect(':');
}

/// After its opening brace. A record that continues the one before joins its run.
void read_record(Scanner& in, DataFile& runs) {
    expect_key(in, "offset");
    const std::uint64_t offset = in.number("an offset", UINT32_MAX);
    in.expect(',');
    expect_key(in, "size");
    const std::uint64_t size = in.number("a size", largest_trace_range);
    in.expect(',');
    expect_key(in, "payload");
    if (runs.empty() || runs.back().offset + runs.back().bytes.size() != offset) runs.push_back({offset});
    std::uint64_t count = 0;
    for (; !in.accept('}'); ++count) runs.back().bytes.push_back(static_cast<std::uint8_t>(in.number("a byte", 0xff)));
    if (count != size) in.fail(fmt::format("the record's size is {}, but its payload has {} bytes", size, count));
}

std::uint64_t data_extent(const DataFile& runs) {
    std::uint64_t extent = 0;
    for (const DataRun& run : runs) extent = std::max(extent, run.offset + run.bytes.size());
    return extent;
}

}  // namespace

std::span<const std::uint8_t> DataRun::within(std::uint64_t size) const {
    return std::span(bytes).first(std::min<std::uint64_t>(bytes.size(), size - std::min(size, offset)));
}

DataFile parse_records(std::string_view text, const std::string& path) {
    Scanner in(text, path, "//");
    DataFile runs;
    // The braces round the list carry nothing, and NVIDIA's files do not always balance them.
    while (!in.at_end()) {
        if (in.accept(',') || in.accept('}')) continue;
        in.expect('{');
        if (in.peek() != '{' && in.peek() != '}' && !in.at_end()) read_record(in, runs);
    }
    return runs;
}

DataFile parse_byte_lines(std::string_view text, const std::string& path) {
    Scanner in(text, path, "#");
    Bytes bytes;
    while (!in.at_end()) {
        if (in.peek() < '0' || in.peek() > '9') in.skip_line();
        while (!in.at_line_end()) bytes.push_back(static_cast<std::uint8_t>(in.number("a byte", 0xff)));
    }
    if (bytes.empty()) in.fail("no data here; expected lines of bytes such as 0x1f");
    return {{0, std::move(bytes)}};
}

TraceData::TraceData(const Trace& trace, const arch::Config& config) : trace_(trace) {
    std::map<const DataFile*, std::uint64_t> extents;
    for (const TraceCommand& command : trace.commands) {
        if (command.kind != TraceCommand::Kind::load && command.kind != TraceCommand::Kind::check_file) continue;
        const DataFile* runs = file(command);
        if (!extents.contains(runs)) extents[runs] = data_extent(*runs);
        const std::string place = fmt::format("{}:{}", trace.path, command.line);
        if (std::min(extents[runs], command.size) > trace_memory_size(config) - command.at.address) {
            refuse(place, "{} reaches beyond this configuration's {}-bit addresses", command.file, config.address_bits);
        }
        if (command.kind == TraceCommand::Kind::check_file && extents[runs] < command.size) {
            refuse(place, "{} has {} bytes, too few to compare {} with", command.file, extents[runs], command.size);
        }
    }
}

const DataFile* TraceData::file(const TraceCommand& command) {
    if (const auto known = files_.find(command.file); known != files_.end()) return &known->second;
    const std::string folder = trace_.path.substr(0, trace_.path.rfind('/') + 1);
    const std::string path = command.file.starts_with('/') ? command.file : folder + command.file;
    if (::access(path.c_str(), F_OK) != 0) {
        if (command.kind == TraceCommand::Kind::check_crc) return nullptr;
        refuse(fmt::format("{}:{}", trace_.path, command.line), "there is no file {}; data files go beside the trace",
               path);
    }
    const auto parse = trace_.language == TraceLanguage::txn ? parse_byte_lines : parse_records;
    return &(files_[command.file] = parse(read_text(path, largest_trace_file), path));
}

}  // namespace dlavp::platform
