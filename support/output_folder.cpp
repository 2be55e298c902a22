#include "dlavp/support/output_folder.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "dlavp/support/digest.h"
#include "dlavp/support/error.h"
#include "dlavp/support/files.h"
#include "dlavp/support/folder_lock.h"
#include "dlavp/support/text.h"

namespace dlavp {
namespace {

/// The lines after it are those of sha256sum.
constexpr std::string_view list_heading = "# The files that dlavp wrote here, and may replace. Version 1.";
constexpr std::size_t digest_length = 64;

std::filesystem::file_type type_at(const std::string& path) {
    std::error_code absent;
    return std::filesystem::symlink_status(path, absent).type();
}

std::string digest_at(const std::string& path) {
    return type_at(path) == std::filesystem::file_type::regular ? Digest().add_file(path).finish() : "";
}

}  // namespace

OutputFolder::OutputFolder(std::string path, const std::string& command)
    : path_(std::move(path)), list_name_(".dlavp-" + command) {
    read_list();
}

void OutputFolder::read_list() {
    listed_ = adopted_;
    has_list_ = type_at(path(list_name_)) == std::filesystem::file_type::regular;
    if (!has_list_) return;
    for (const std::string& line : split(read_text(path(list_name_)), '\n')) {
        if (line.size() <= digest_length + 2 || line.starts_with('#')) continue;
        const std::filesystem::path name = std::filesystem::path(line.substr(digest_length + 2)).lexically_normal();
        if (name.is_relative() && *name.begin() != "..") listed_.emplace(name, line.substr(0, digest_length));
    }
}

void OutputFolder::write_list(const List& list) const {
    std::string text = std::string(list_heading) + "\n";
    for (const auto& [name, digest] : list) text += fmt::format("{}  {}\n", digest, name);
    write_file(path(list_name_), text);
}

void OutputFolder::adopt(const std::string& name) {
    const std::string digest = digest_at(path(name));
    if (!digest.empty()) listed_.insert(*adopted_.emplace(name, digest).first);
}

void OutputFolder::adopt_by_mark(const std::string& name, std::string_view mark) {
    if (has_list_ || type_at(path(name)) != std::filesystem::file_type::regular) return;
    if (read_text(path(name)).find(mark) != std::string::npos) adopt(name);
}

void OutputFolder::adopt_as_written(const std::string& name) { adopt(*written_.insert(name).first); }

bool OutputFolder::is_replaceable(const std::string& name) const {
    if (type_at(path(name)) == std::filesystem::file_type::not_found) return true;
    std::error_code absent;
    const auto is_this = [&](const std::string& input) {
        return std::filesystem::equivalent(input, path(name), absent);
    };
    return listed_.contains({name, digest_at(path(name))}) && std::ranges::none_of(inputs_, is_this);
}

void OutputFolder::claim(const std::string& name) const {
    if (is_replaceable(name)) return;
    refuse(path(name),
           "this would be replaced, but it is an input or is not as dlavp wrote it; move it, or name another folder "
           "with --out");
}

void OutputFolder::rename(const std::string& name, const std::string& new_name) {
    const std::string digest = digest_at(path(name));
    if (digest.empty() || !is_replaceable(name) || !is_replaceable(new_name)) return;
    const FolderLock lock(path_);
    read_list();
    listed_.emplace(new_name, digest);
    write_list(listed_);
    std::error_code error;
    std::filesystem::rename(path(name), path(new_name), error);
    if (error && error != std::errc::no_such_file_or_directory) refuse_write(path(name), error.message());
}

DraftFile& OutputFolder::draft(const std::string& name) {
    make_folder(std::filesystem::path(path(name)).parent_path());
    return *drafts_.emplace_back(Draft{name, std::make_unique<DraftFile>(path(name))}).file;
}

void OutputFolder::write(const std::string& name, std::string_view content) {
    draft(name).write_at(0, content.data(), content.size());
    drafts_.back().whole = true;
}

void OutputFolder::write(const std::string& name, std::span<const std::uint8_t> content) {
    write(name, std::string_view(reinterpret_cast<const char*>(content.data()), content.size()));
}

void OutputFolder::commit_evidence() {
    std::erase_if(drafts_, [](const Draft& draft) { return !draft.whole; });
    commit();
}

void OutputFolder::commit() {
    if (!drafts_.empty() || !adopted_.empty()) publish(nullptr);
}

void OutputFolder::commit_alone(const std::string& kept) { publish(&kept); }

void OutputFolder::publish(const std::string* kept) {
    const FolderLock lock(path_);
    read_list();
    const auto drafts = std::exchange(drafts_, {});
    std::map<std::string, std::string> fresh;
    for (const auto& [name, draft, whole] : drafts) {
        claim(name);
        listed_.emplace(name, fresh[name] = Digest().add_file(draft->readable_path()).finish());
    }
    // The list has both the old and the new digests while the files change, in case the process is killed.
    if (listed_.empty()) return;
    write_list(listed_);
    List remaining(fresh.begin(), fresh.end());
    for (const auto& [name, digest] : listed_) {
        if (fresh.contains(name) || digest_at(path(name)) != digest) continue;
        std::error_code ignored;
        const bool stale = kept != nullptr && name != *kept && !written_.contains(name) && is_replaceable(name);
        if (!stale || !std::filesystem::remove(path(name), ignored)) remaining.emplace(name, digest);
    }
    for (const Draft& draft : drafts) draft.file->publish();
    write_list(listed_ = remaining);
    adopted_.clear();
}

}  // namespace dlavp
