#pragma once

#include <memory>
#include <string>
#include <vector>

#include "dlavp/platform/result/result.h"

struct sqlite3;

namespace dlavp::platform {

struct HistoryEntry {
    std::string commit{};
    std::string scenario{};
    bool passed = false;
    Json fields = Json::object();  ///< the result's scalars, by dotted name
    std::string recorded{};        ///< UTC; set by the database
};

/// An SQLite file that only grows. Everything here throws InputError.
class History {
public:
    History(const std::string& path, bool create);

    /// All or none. Waits for other writers.
    void append(const std::vector<HistoryEntry>& entries);
    /// Oldest first.
    std::vector<HistoryEntry> entries();

private:
    using Rows = std::vector<std::vector<std::string>>;
    Rows query(const std::string& statement, const std::vector<std::string>& parameters = {});
    [[noreturn]] void fail() const;

    std::string path_;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
};

}  // namespace dlavp::platform
