#include <algorithm>
#include <cctype>
#include <cmath>
#include <limits>

#include "dlavp/compiler/frontend/kernel/kernel.h"
#include "dlavp/support/text.h"

namespace dlavp::compiler::kernel {
namespace {

constexpr std::size_t longest_text = 1 << 16;
constexpr std::size_t most_factors = 64;
constexpr const char* example = "write it as in 'y[i] = A[i,j] * x[j] + b[i]'";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool starts_name(char c) { return c > 0 && (std::isalpha(c) != 0 || c == '_'); }

/// Statements need no separator, so it does not matter whether YAML kept the line breaks or folded them.
class Parser {
public:
    explicit Parser(std::string_view text) : text_(text) {}

    Kernel parse() {
        if (text_.size() > longest_text) throw Mistake(0, "the kernel is longer than 64 KiB", "export it as ONNX");
        while (peek() != '\0' || at_ < text_.size()) {
            if (!accept(';')) parse_statement();
        }
        if (kernel_.equations.empty()) throw Mistake(0, "the kernel has no equation", example);
        return std::move(kernel_);
    }

private:
    /// Gives the next character that is neither space nor comment.
    char peek() {
        while (at_ < text_.size() && (text_[at_] == '#' || std::isspace(static_cast<unsigned char>(text_[at_])) != 0)) {
            at_ = text_[at_] == '#' ? std::min(text_.find('\n', at_), text_.size()) : at_ + 1;
        }
        return at_ < text_.size() ? text_[at_] : '\0';
    }

    bool accept(char wanted) {
        if (peek() != wanted) return false;
        ++at_;
        return true;
    }

    void expect(char wanted, const char* advice = example) {
        if (!accept(wanted)) throw Mistake(at_, fmt::format("expected '{}'", wanted), advice);
    }

    Name name(const char* what) {
        if (!starts_name(peek())) throw Mistake(at_, fmt::format("expected the name of {}", what), example);
        const std::size_t start = at_;
        while (at_ < text_.size() && (starts_name(text_[at_]) || is_digit(text_[at_]))) ++at_;
        return {std::string(text_.substr(start, at_ - start)), start};
    }

    double number() {
        peek();
        const std::size_t start = at_;
        const auto continues = [&](char c) {
            const bool after_exponent = at_ > start && (text_[at_ - 1] == 'e' || text_[at_ - 1] == 'E');
            return is_digit(c) || c == '.' || c == 'e' || c == 'E' || ((c == '-' || c == '+') && after_exponent);
        };
        while (at_ < text_.size() && continues(text_[at_])) ++at_;
        const std::optional<double> value = parse_number(text_.substr(start, at_ - start));
        if (!value) throw Mistake(start, "expected a number", "write it as 64, 0.5 or 1e-3");
        return *value;
    }

    void parse_statement() {
        const Name first = name("a tensor, or 'size' or 'constant'");
        const bool declares = starts_name(peek());
        if (declares && first.text == "size") {
            do parse_size();
            while (accept(','));
        } else if (declares && first.text == "constant") {
            do kernel_.constants.push_back(name("a tensor"));
            while (accept(','));
        } else if (declares) {
            throw Mistake(first.at, fmt::format("unknown declaration '{}'", first.text),
                          suggest(first.text, {"size", "constant"}));
        } else {
            parse_equation(first);
        }
    }

    void parse_size() {
        const Name index = name("an index");
        expect('=', "write it as in 'size i = 64, j = 32'");
        const double size = number();
        if (size < 1 || size > operators::largest_tensor || size != std::floor(size)) {
            throw Mistake(index.at, fmt::format("'{}' cannot have the size {}", index.text, size),
                          fmt::format("give a whole number from 1 to {}", operators::largest_tensor));
        }
        if (!kernel_.sizes.emplace(index.text, static_cast<std::int64_t>(size)).second) {
            throw Mistake(index.at, fmt::format("'{}' has a size already", index.text), "keep one of the two");
        }
    }

    Access parse_access(const Name& tensor) {
        Access access{.tensor = tensor};
        if (!accept('[') || accept(']')) return access;
        do access.indices.push_back(name("an index"));
        while (accept(','));
        expect(']');
        return access;
    }

    Product parse_product(double sign) {
        Product product;
        double coefficient = sign;
        peek();
        const std::size_t start = at_;
        do {
            if (is_digit(peek()) || peek() == '.') {
                coefficient *= number();
            } else {
                product.factors.push_back(parse_access(name("a tensor")));
            }
        } while (accept('*'));
        if (product.factors.size() > most_factors)
            throw Mistake(start, "a product has more than 64 tensors", "name a part of it");
        if (!(std::abs(coefficient) <= std::numeric_limits<float>::max())) {
            throw Mistake(start, "the coefficient is too large", "keep it below 3e38");
        }
        product.coefficient = static_cast<float>(coefficient);
        return product;
    }

    void parse_equation(const Name& tensor) {
        Equation equation{.result = parse_access(tensor)};
        expect('=');
        do equation.terms.push_back(parse_product(accept('-') ? -1 : 1));
        while (accept('+') || peek() == '-');
        kernel_.equations.push_back(std::move(equation));
    }

    std::string_view text_;
    std::size_t at_ = 0;
    Kernel kernel_;
};

}  // namespace

Kernel parse(std::string_view text) { return Parser(text).parse(); }

}  // namespace dlavp::compiler::kernel
