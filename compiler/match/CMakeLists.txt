dlavp_library(match USES network egraph PRIVATE_USES program reference GLUE)
# Every file instantiates the same large variants, which takes far longer than the rest of it.
set_target_properties(dlavp_match PROPERTIES UNITY_BUILD ON)
