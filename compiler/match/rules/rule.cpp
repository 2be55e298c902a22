#include "dlavp/compiler/match/rules/rule.h"

namespace dlavp::compiler::matching {

std::vector<Rule> all_rules() {
    std::vector<Rule> rules;
    // Fusion comes last, because it retires nodes that the others may want.
    for (const std::span<const Rule> group :
         {contraction_rules(), conversion_rules(), function_rules(), arithmetic_rules(), division_rules(),
          volume_rules(), convolution_rules(), product_rules(), pooling_rules(), reduction_rules(), movement_rules(),
          resampling_rules(), selection_rules(), border_rules(), oversize_rules(), interleaving_rules(),
          fusion_rules()}) {
        rules.insert(rules.end(), group.begin(), group.end());
    }
    return rules;
}

}  // namespace dlavp::compiler::matching
