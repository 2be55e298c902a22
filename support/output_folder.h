#pragma once

#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dlavp/support/draft_file.h"

namespace dlavp {

/// A folder that a command shares with its user. A hidden list holds the digests of the files that the command wrote,
/// and it deletes or replaces no other. Names are relative to the folder. Everything here throws InputError.
class OutputFolder {
public:
    /// Each command has a list of its own.
    OutputFolder(std::string path, const std::string& command);

    const std::string& path() const { return path_; }
    std::string path(const std::string& name) const { return path_ + "/" + name; }
    bool has_list() const { return has_list_; }

    /// Counts the file, if there is one, as the command's own from now on.
    void adopt(const std::string& name);
    /// Does the same if the folder has no list, and the file holds `mark`. Copies of a folder often lose the list.
    void adopt_by_mark(const std::string& name, std::string_view mark);
    /// Does the same for a file that another process has just written for this run.
    void adopt_as_written(const std::string& name);
    /// Keeps a file that the command reads, even if the command once wrote it.
    void protect(const std::string& input) { inputs_.insert(input); }

    bool is_replaceable(const std::string& name) const;
    /// Refuses unless the file is replaceable. Call it before long work.
    void claim(const std::string& name) const;
    /// Renames a file of the command's, unless either name is taken by another's.
    void rename(const std::string& name, const std::string& new_name);

    /// The file takes its name at the next `commit`.
    DraftFile& draft(const std::string& name);
    void write(const std::string& name, std::string_view content);
    void write(const std::string& name, std::span<const std::uint8_t> content);

    /// Publishes the drafts in their order.
    void commit();
    /// After a fault, publishes what was written whole, such as the console's text, and drops the other drafts.
    void commit_evidence();
    /// Publishes the drafts, and deletes what earlier runs wrote, except for `kept`.
    void commit_alone(const std::string& kept);

private:
    using List = std::set<std::pair<std::string, std::string>>;
    struct Draft {
        std::string name{};
        std::unique_ptr<DraftFile> file{};
        bool whole = false;
    };

    void read_list();
    void write_list(const List& list) const;
    void publish(const std::string* kept);

    std::string path_;
    std::string list_name_;
    bool has_list_ = false;
    List listed_;  ///< These pairs are a name and a digest that it may have.
    List adopted_;
    std::set<std::string> written_;
    std::set<std::string> inputs_;
    std::vector<Draft> drafts_;
};

}  // namespace dlavp
