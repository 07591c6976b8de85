//! Which source file uses which, read from the paths that each one names.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

/// For each module, such as `mwp::server::case`, the others that it uses outside its tests.
pub struct Imports(pub BTreeMap<String, BTreeSet<String>>);

impl Imports {
    /// `source` is a crate's `src` folder. Its root module is the empty string.
    pub fn of(source: &Path) -> Self {
        let texts = texts(source);
        let no_import = Regex::new(r"//.*|pub\(in .*?\)|\$crate").unwrap();
        let path = Regex::new(r"\buse ([^;]+);|\b(\w+(?:::\w+)+)").unwrap();
        let used_by = |(module, text): (&String, &String)| {
            let code = no_import.replace_all(text.split("\nmod tests {").next().unwrap(), "");
            let paths =
                path.captures_iter(&code).flat_map(|found| flatten(found.extract::<1>().1[0]));
            let used = paths.filter_map(|path| resolve(module, &path, &texts));
            (module.clone(), used.filter(|used| used != module).collect())
        };
        Self(texts.iter().map(used_by).collect())
    }

    /// All that `module` uses, directly or not.
    pub fn reached_from<'a>(&'a self, module: &'a str) -> BTreeSet<&'a str> {
        let (mut reached, mut open) = (BTreeSet::new(), vec![module]);
        while let Some(next) = open.pop() {
            open.extend(
                self.0[next].iter().map(String::as_str).filter(|used| reached.insert(*used)),
            );
        }
        reached
    }

    /// A module with children belongs to their folder.
    pub fn folder_of<'a>(&self, module: &'a str) -> &'a str {
        let has_children = self.0.keys().any(|other| parent(other) == module);
        if has_children { module } else { parent(module) }
    }
}

/// The text of each module in a crate's `src` folder.
pub fn texts(source: &Path) -> BTreeMap<String, String> {
    let mut texts = BTreeMap::new();
    read(source, "", &mut texts);
    texts
}

fn parent(module: &str) -> &str {
    module.rsplit_once("::").map_or("", |(parent, _)| parent)
}

fn child(module: &str, name: &str) -> String {
    format!("{module}::{name}").trim_start_matches(':').into()
}

fn read(folder: &Path, module: &str, texts: &mut BTreeMap<String, String>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        if path.is_dir() {
            read(&path, &child(module, name), texts);
        } else if path.extension().unwrap() == "rs" && !["main", "tests"].contains(&name) {
            let own =
                if ["mod", "lib"].contains(&name) { module.into() } else { child(module, name) };
            texts.insert(own, fs::read_to_string(&path).unwrap());
        }
    }
}

/// `a::{b, c::{d, e}}` gives `a::b`, `a::c::d` and `a::c::e`.
fn flatten(tree: &str) -> Vec<String> {
    let (mut prefixes, mut paths) = (Vec::new(), Vec::new());
    for piece in tree.split_inclusive([',', '{', '}']).map(str::trim) {
        let name = piece.trim_end_matches([',', '{', '}']).split(' ').next().unwrap().trim();
        if piece.ends_with('{') {
            prefixes.push(name);
        } else if !name.is_empty() {
            paths.push(prefixes.concat() + name);
        }
        prefixes.pop_if(|_| piece.ends_with('}'));
    }
    paths
}

/// The innermost module of this crate that `path` names, as `from` reads it.
fn resolve(from: &str, path: &str, modules: &BTreeMap<String, String>) -> Option<String> {
    let mut module = from.to_owned();
    for (index, name) in path.split("::").enumerate() {
        module = match name {
            "crate" => String::new(),
            "super" => parent(&module).into(),
            "self" => module,
            _ if modules.contains_key(&child(&module, name)) => child(&module, name),
            _ => return (index > 0).then_some(module),
        };
    }
    Some(module)
}
