#pragma once

#include <memory>
#include <string>
#include <vector>

#include "dlavp/platform/result/result_json.h"

struct sqlite3;

namespace dlavp::platform {

struct HistoryEntry {
    std::string commit{};
    std::string scenario{};
    bool passed = false;
    Json fields = Json::object();  ///< These are the result's scalars, by dotted name.
    std::string recorded{};        ///< The database sets this, in UTC.
};

/// This SQLite file only grows. Everything here throws InputError.
class History {
public:
    History(const std::string& path, bool create);

    /// Appends all or none, and waits for other writers.
    void append(const std::vector<HistoryEntry>& entries);
    /// The oldest comes first.
    std::vector<HistoryEntry> entries();

private:
    using Rows = std::vector<std::vector<std::string>>;
    Rows query(const std::string& statement, const std::vector<std::string>& parameters = {});
    [[noreturn]] void fail() const;

    std::string path_;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
};

}  // namespace dlavp::platform
