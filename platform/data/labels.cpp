#include "dlavp/platform/data/labels.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <map>
#include <numeric>

#include "dlavp/platform/data/label_table.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

Labels array_labels(const DataSource& source) {
    const std::string& path = source.name;
    const ArrayFile array(source);
    Labels labels;
    for (std::size_t i = 0; i < array.count(); ++i) {
        const std::vector<float> row = array.sample(i).values;
        const auto largest = std::ranges::max_element(row);
        if (row.size() > 1 && (*largest != 1 || std::ranges::count(row, 0.0F) + 1 != std::ssize(row))) {
            refuse(path, "row {} has {} values and is not one-hot; give one class for each sample", i, row.size());
        }
        const auto label = row.size() > 1 ? largest - row.begin() : as_class(row[0]);
        if (!label) refuse(path, "label {} is {}; classes are whole numbers from 0", i, row[0]);
        labels.push_back(*label);
    }
    return labels;
}

/// Subfolders named by numbers are those classes. Other names are numbered in order, as torchvision does.
Labels folder_labels(const std::string& path, const Samples& samples) {
    std::error_code error;
    if (!std::filesystem::equivalent(path, samples.folder(), error)) {
        refuse(
            path,
            "only the inputs' own folder can label them by its subfolders; give that, or a table of names and classes");
    }
    std::map<std::string, std::int64_t> classes;
    for (const std::string& name : samples.image_names()) {
        if (name.find('/') == std::string::npos)
            refuse(path, "'{}' is in no class's subfolder; move it into one", name);
        classes[name.substr(0, name.find('/'))] = 0;
    }
    const bool numbered = std::ranges::all_of(classes, [](const auto& c) { return !!as_class(parse_number(c.first)); });
    for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
        const std::string name = entry.path().filename();
        const bool stray = name.starts_with('.') || name == "__MACOSX" || !entry.is_directory(error);
        if (!numbered && !stray && !classes.contains(name) && name < classes.rbegin()->first) {
            refuse(path,
                   "the subfolder '{}' has no images, and the later classes' numbers depend on whether it is a class; "
                   "remove it, or give a table of names and classes",
                   name);
        }
    }
    std::int64_t next = 0;
    for (auto& [name, label] : classes) label = numbered ? *as_class(parse_number(name)) : next++;
    Labels labels;
    for (const std::string& name : samples.image_names()) labels.push_back(classes[name.substr(0, name.find('/'))]);
    return labels;
}

/// Labels without names follow the images' order. Programs sort names by their characters, and people and file managers
/// by their numbers and without regard to case, so the labels must mean the same in both orders.
void check_image_order(const std::string& path, const Labels& labels, const std::vector<std::string>& images) {
    std::vector<std::string> keys(images.size());
    std::ranges::transform(images, keys.begin(), lower_case);
    std::vector<std::size_t> natural(images.size());
    std::iota(natural.begin(), natural.end(), 0);
    std::ranges::sort(natural, [&](std::size_t a, std::size_t b) {
        const int order = strverscmp(keys[a].c_str(), keys[b].c_str());
        return order != 0 ? order < 0 : a < b;
    });
    for (std::size_t i = 0; i < images.size(); ++i) {
        if (labels[natural[i]] == labels[i]) continue;
        refuse(
            path,
            "the labels name no images, and there are two possible orders: label {} is for '{}' in the order of "
            "characters, and for '{}' in natural order; give a table of names and classes, with rows such as '{},{}'",
            i + 1, images[i], images[natural[i]], images.front(), labels.front());
    }
}

}  // namespace

std::vector<std::int64_t> read_labels(const DataSource& source, const Samples& samples) {
    const std::string& path = source.name;
    std::error_code ignored;  // Reading the file reports it.
    if (!source.array && std::filesystem::is_directory(path, ignored)) return folder_labels(path, samples);
    const std::string extension = lower_case(std::filesystem::path(path).extension().string());
    Labels labels;
    if (!source.array && (extension == ".csv" || extension == ".tsv" || extension == ".txt" || extension == ".lst" ||
                          extension == ".list")) {
        const LabelTable table(path);
        if (std::optional<Labels> named = table.by_name(samples)) return *named;
        labels = table.by_row(samples);
    } else {
        labels = array_labels(source);
    }
    if (labels.size() != samples.count()) {
        refuse(path, "there are {} labels for the {} samples of {}; give one for each", labels.size(), samples.count(),
               samples.path());
    }
    check_image_order(path, labels, samples.image_names());
    return labels;
}

}  // namespace dlavp::platform
