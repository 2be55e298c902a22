#include "dlavp/platform/studies/regress/history.h"

#include <sqlite3.h>

#include <filesystem>

#include "dlavp/support/error.h"

namespace dlavp::platform {
namespace {

constexpr int history_version = 1;
constexpr int application_id = 0x646c6176;  // "dlav"
constexpr int patience_ms = 120'000;

}  // namespace

History::History(const std::string& path, bool create) : path_(path), database_(nullptr, sqlite3_close) {
    if (std::error_code ignored; !create && !std::filesystem::exists(path, ignored))
        refuse(path, "there is no such history; 'dlavp regress --history' makes one");
    sqlite3* handle = nullptr;
    // As an absolute path it cannot be taken for ":memory:" or a URI.
    const int status = sqlite3_open_v2(std::filesystem::absolute(path).c_str(), &handle,
                                       SQLITE_OPEN_READWRITE | (create ? SQLITE_OPEN_CREATE : 0), nullptr);
    database_.reset(handle);
    if (status != SQLITE_OK) fail();
    sqlite3_busy_timeout(handle, patience_ms);
    query(create ? "BEGIN IMMEDIATE" : "BEGIN");
    if (create && query("SELECT name FROM sqlite_master").empty()) {
        query(
            "CREATE TABLE runs (id INTEGER PRIMARY KEY, commit_id TEXT NOT NULL, scenario TEXT NOT NULL, "
            "passed INTEGER NOT NULL, fields TEXT NOT NULL, recorded TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)");
        query(fmt::format("PRAGMA application_id = {}", application_id));
        query(fmt::format("PRAGMA user_version = {}", history_version));
    }
    if (std::stoi(query("PRAGMA application_id").at(0).at(0)) != application_id) {
        refuse(path, "this is no history of dlavp's; name a file that 'dlavp regress --history' made, or a new one");
    }
    if (std::stoi(query("PRAGMA user_version").at(0).at(0)) > history_version)
        refuse(path, "this history needs a newer dlavp");
    query("COMMIT");
}

void History::fail() const { refuse(path_, "cannot use the history: {}", sqlite3_errmsg(database_.get())); }

History::Rows History::query(const std::string& statement, const std::vector<std::string>& parameters) {
    sqlite3_stmt* handle = nullptr;
    if (sqlite3_prepare_v2(database_.get(), statement.c_str(), -1, &handle, nullptr) != SQLITE_OK) fail();
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(handle, sqlite3_finalize);
    int position = 0;
    for (const std::string& parameter : parameters)
        sqlite3_bind_text(handle, ++position, parameter.c_str(), -1, SQLITE_STATIC);
    Rows rows;
    int status = 0;
    while ((status = sqlite3_step(handle)) == SQLITE_ROW) {
        std::vector<std::string>& row = rows.emplace_back();
        for (int column = 0; column < sqlite3_column_count(handle); ++column) {
            const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(handle, column));
            row.emplace_back(text != nullptr ? text : "");
        }
    }
    if (status != SQLITE_DONE) fail();
    return rows;
}

void History::append(const std::vector<HistoryEntry>& entries) {
    query("BEGIN IMMEDIATE");
    for (const HistoryEntry& entry : entries) {
        query("INSERT INTO runs (commit_id, scenario, passed, fields) VALUES (?, ?, ?, ?)",
              {entry.commit, entry.scenario, entry.passed ? "1" : "0", exact_text(entry.fields)});
    }
    query("COMMIT");
}

std::vector<HistoryEntry> History::entries() {
    std::vector<HistoryEntry> entries;
    for (const auto& row : query("SELECT commit_id, scenario, passed, fields, recorded, id FROM runs ORDER BY id")) {
        entries.push_back({row[0], row[1], row[2] == "1", parse_json(row[3]), row[4]});
        if (!entries.back().fields.is_object())
            refuse(path_, "the run with the id {} is damaged; delete that row", row[5]);
    }
    return entries;
}

}  // namespace dlavp::platform
