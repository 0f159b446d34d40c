//! Chooses the cargo features under which some conditional code is compiled.

use std::collections::BTreeMap;

use super::cfg::Cfg;
use super::discover::Workspace;
use crate::settings::Settings;

/// As `Package::settings_to_compile`. `None` if features cannot meet the condition.
pub fn settings_for(
    reason: &str,
    workspace: &Workspace,
    member: usize,
) -> Option<(String, Settings)> {
    let condition = reason.strip_prefix("needs cfg(")?.strip_suffix(')')?;
    let condition = syn::parse_str::<Cfg>(condition);
    let needs = needs(&condition.ok()?, true)?;
    let package = &workspace.members[member];
    let is_known = |name: &String| package.features.contains_key(name);
    if workspace.shell_command.is_some() || !needs.keys().all(is_known) {
        return None;
    }
    let on = Vec::from_iter(needs.iter().filter(|it| *it.1).map(|it| it.0.as_str()));
    let mut settings = workspace.settings.clone();
    let (cargo, mut words) = (&mut settings.cargo, Vec::new());
    if on.len() < needs.len() {
        (cargo.no_default_features, cargo.all_features) = (true, false);
        cargo.features.retain(|it| !needs.contains_key(it));
        words.push("without the default features".to_owned());
    }
    cargo
        .features
        .extend(on.iter().map(|it| match workspace.members.len() {
            1 => (*it).to_owned(),
            _ => format!("{}/{it}", package.name),
        }));
    words.extend((!on.is_empty()).then(|| format!("with `--features {}`", on.join(","))));
    // A flag wins over the config in a workspace's folder.
    let flags = &mut settings.overrides.flags.cargo;
    flags.features.clone_from(&cargo.features);
    flags.no_default_features = cargo.no_default_features;
    Some((words.join(" and "), settings))
}

/// Features, each on or off, that give `cfg` the value `wanted`.
fn needs(cfg: &Cfg, wanted: bool) -> Option<BTreeMap<String, bool>> {
    match (cfg, wanted) {
        (Cfg::Set(option), _) => {
            let name = option.strip_prefix("feature=")?.trim_matches('"');
            Some([(name.to_owned(), wanted)].into())
        }
        (Cfg::Not(inner), _) => needs(inner, !wanted),
        (Cfg::All(parts), true) | (Cfg::Any(parts), false) => {
            let each = parts.iter().map(|it| needs(it, wanted));
            Some(
                each.collect::<Option<Vec<_>>>()?
                    .into_iter()
                    .flatten()
                    .collect(),
            )
        }
        (Cfg::All(parts) | Cfg::Any(parts), _) => parts.iter().find_map(|it| needs(it, wanted)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_features_are_switched() {
        let check = |text| format!("{:?}", needs(&syn::parse_str(text).unwrap(), true));
        assert_eq!(
            check(r#"all(any(windows, feature = "a"), not(feature = "b"))"#),
            r#"Some({"a": true, "b": false})"#
        );
        assert_eq!(check(r#"all(windows, feature = "a")"#), "None");
    }
}
