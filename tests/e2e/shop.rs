//! The README's example.

use crate::support::Project;

#[test]
fn the_shop_shows_its_three_kinds_of_gap() {
    let report =
        Project::copy_of("examples/shop").engines_agree("--test-command 'python -m unittest'");
    assert!(report.count("in_scope") >= 60);
    assert_eq!(report.status("if count >= available:"), "survived");
    let is_unasserted_return =
        |mutant: &serde_json::Value| mutant["original"] == "due" && mutant["status"] == "survived";
    assert!(report.mutants().iter().any(is_unasserted_return));
    assert!(report.count("unreached") > 0);
}
