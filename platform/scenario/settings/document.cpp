#include "dlavp/platform/scenario/settings/document.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

constexpr int deepest_nesting = 32;
constexpr std::size_t most_values = 200'000;
constexpr std::size_t most_text = std::size_t{16} << 20;

/// Notes only where each document starts.
struct DocumentStarts : YAML::EventHandler {
    void OnDocumentStart(const YAML::Mark& mark) override { marks.push_back(mark); }
    void OnDocumentEnd() override {}
    void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
    void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
    void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t, const std::string&) override {}
    void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
    void OnSequenceEnd() override {}
    void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
    void OnMapEnd() override {}

    std::vector<YAML::Mark> marks{};
};

class DocumentReader {
public:
    explicit DocumentReader(SourceText source) : source_(std::make_shared<SourceText>(std::move(source))) {}

    Node read() {
        refuse_lookalikes();
        try {
            refuse_stray_text();
            std::vector<YAML::Node> documents = YAML::LoadAll(source_->text);
            while (!documents.empty() && documents.back().IsNull()) documents.pop_back();
            if (documents.size() > 1) at(documents[1].Mark()).refuse("a second document", "keep one in each file");
            return documents.empty() ? Node{.place = {source_}} : convert(documents.front(), 0);
        } catch (const YAML::Exception& error) {
            at(error.mark).refuse("invalid YAML: " + error.msg, "check indentation, colons and quotes up to here");
        }
    }

private:
    Place at(const YAML::Mark& mark) const {
        return {source_, static_cast<std::size_t>(std::max(mark.line, 0)),
                static_cast<std::size_t>(std::max(mark.column, 0))};
    }

    /// At a comma outside brackets, yaml-cpp finds empty documents without end.
    void refuse_stray_text() const {
        std::istringstream stream(source_->text);
        YAML::Parser parser(stream);
        DocumentStarts starts;
        while (parser.HandleNextDocument(starts)) {
            if (starts.marks.size() < 2 || starts.marks.back().pos != starts.marks.rbegin()[1].pos) continue;
            at(starts.marks.back()).refuse("invalid YAML: stray text", "put a list in brackets, as [a, b]");
        }
    }

    /// These look like spaces, and would otherwise be reported as some puzzling consequence.
    void refuse_lookalikes() const {
        const std::vector<std::string> lines = split(source_->text, '\n');
        for (std::size_t i = 0; i < lines.size(); ++i) {
            const std::string_view line = std::string_view(lines[i]).substr(0, lines[i].find('#'));
            if (const std::size_t column = line.find("\xc2\xa0"); column != std::string_view::npos) {
                Place{source_, i, column}.refuse("a non-breaking space", "type an ordinary space");
            }
            if (line.find('\t') < line.find_first_not_of(" \t") && !trim(line).empty()) {
                Place{source_, i, line.find('\t')}.refuse("a tab in the indentation", "YAML indents with spaces");
            }
        }
    }

    Node convert(const YAML::Node& yaml, int depth) {
        Node node{.place = at(yaml.Mark())};
        text_ += yaml.Scalar().size();
        if (depth > deepest_nesting) {
            node.place.refuse(fmt::format("nested more than {} deep", deepest_nesting),
                              "does an alias contain itself?");
        }
        if (++values_ > most_values || text_ > most_text) {
            node.place.refuse(fmt::format("more than {} values or {} of text once aliases are expanded", most_values,
                                          size_text(most_text)),
                              "use fewer aliases");
        }
        if (yaml.IsScalar()) {
            node.kind = Node::Kind::scalar;
            node.text = yaml.Scalar();
        } else if (yaml.IsSequence()) {
            node.kind = Node::Kind::list;
            for (const YAML::Node& item : yaml) node.items.push_back(convert(item, depth + 1));
        } else if (yaml.IsMap()) {
            node.kind = Node::Kind::map;
            node.items = convert_entries(yaml, depth + 1);
        }
        return node;
    }

    std::vector<Node> convert_entries(const YAML::Node& yaml, int depth) {
        std::vector<Node> entries;
        std::vector<Node> merged;
        std::map<std::string, std::size_t> first_lines;
        for (const auto& pair : yaml) {
            const Node key = convert(pair.first, depth);
            if (key.kind != Node::Kind::scalar) key.place.refuse("a key must be a name", "write 'name: value'");
            const auto [first, fresh] = first_lines.emplace(key.text, key.place.line + 1);
            if (!fresh) {
                key.place.refuse(fmt::format("duplicate key '{}'", key.text),
                                 fmt::format("it is also on line {}; keep one", first->second));
            }
            Node entry = convert(pair.second, depth);
            entry.key = key.text;
            entry.key_place = key.place;
            if (entry.kind == Node::Kind::null) entry.place = key.place;
            if (key.text != "<<") {
                entries.push_back(std::move(entry));
            } else {
                merged = entry.kind == Node::Kind::list ? entry.items : std::vector{entry};
            }
        }
        for (const Node& map : merged) {
            if (map.kind != Node::Kind::map) map.place.refuse("only maps can be merged", "write '<<: *anchor'");
            for (const Node& entry : map.items) {
                if (first_lines.emplace(entry.key, 0).second) entries.push_back(entry);
            }
        }
        return entries;
    }

    std::shared_ptr<const SourceText> source_;
    std::size_t values_ = 0;
    std::size_t text_ = 0;
};

}  // namespace

std::string Node::to_string() const {
    if (kind == Kind::null) return "null";
    if (kind == Kind::scalar) return text;
    std::vector<std::string> parts;
    parts.reserve(items.size());
    for (const Node& item : items) parts.push_back((kind == Kind::map ? item.key + ": " : "") + item.to_string());
    return kind == Kind::map ? "{" + join(parts, ", ") + "}" : "[" + join(parts, ", ") + "]";
}

Node parse_document(SourceText source) { return DocumentReader(std::move(source)).read(); }

}  // namespace dlavp::platform
