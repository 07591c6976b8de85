//! wirefault removes and replaces only what it wrote.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use crate::common::{Run, WIREFAULT};
use crate::workspace::{FILES, Workspace};

const ORDER: &[&str] = &["code-point-order"];

/// Writes its report among the user's files.
fn run_here(user: &Workspace, options: &[&str], defects: &[&str]) -> Run {
    user.jcs(&[&["--filter", "jcs/order/*", "--out", "."], options].concat(), defects)
}

fn failures(user: &Workspace) -> BTreeSet<String> {
    let names = fs::read_dir(user.path("failures")).unwrap().map(|file| file.unwrap().file_name());
    names.map(|name| format!("failures/{}", name.display())).collect()
}

fn with_failures() -> (Workspace, BTreeSet<String>) {
    let user = Workspace::new();
    run_here(&user, &[], ORDER).assert_exit(1);
    let saved = failures(&user);
    assert!(saved.len() > 2);
    (user, saved)
}

#[test]
fn a_file_with_the_name_of_one_of_ours_stops_the_command_and_is_kept() {
    let user = Workspace::new();
    user.jcs(&["--filter", "jcs/order/*", "--out", "earlier"], &[]);
    let mine = r#"{"about": "my notes on wirefault "}"#;
    for name in FILES {
        user.run(&["report", "earlier", "--out", "."]).assert_exit(0);
        user.write(name, mine);
        run_here(&user, &[], &[]).assert_exit(2).assert_says(name).assert_says("not written by");
        assert!(FILES.iter().all(|other| user.path(other).exists() == (*other == name)));
        run_here(&user, &["--baseline", "missing"], &[]).assert_exit(2).assert_says("missing");
        user.run(&["report", "earlier", "--out", "."]).assert_exit(2).assert_says(name);
        assert_eq!(user.text(name), mine);
        fs::remove_file(user.path(name)).unwrap();
    }
    for name in ["matrix.md", "matrix.html"] {
        user.write(name, mine);
        user.run(&["report", "earlier", "earlier", "--out", "."]).assert_exit(2).assert_says(name);
        assert_eq!(user.text(name), mine);
        fs::remove_file(user.path(name)).unwrap();
    }
    user.write("summary.md", user.text("earlier/summary.md") + "\nMy remarks.\n");
    run_here(&user, &[], &[]).assert_exit(2).assert_says("summary.md");
}

#[test]
fn a_saved_failure_goes_once_it_is_mended_unless_the_user_wrote_or_edited_it() {
    let (user, saved) = with_failures();
    let edited = saved.first().unwrap();
    user.edit(edited, |file| file["cases"][0]["name"] = "mine".into());
    user.write("failures/mine.json", user.text(edited));
    let text = user.text(edited);

    run_here(&user, &[], ORDER).assert_exit(1);
    assert_eq!(failures(&user).len(), saved.len() + 2);
    run_here(&user, &[], &[]).assert_exit(0);
    assert_eq!(failures(&user), [edited.clone(), "failures/mine.json".into()].into());
    assert_eq!(user.text(edited), text);
}

#[test]
fn saved_failures_outlive_a_run_that_gave_their_check_no_answer() {
    let (user, saved) = with_failures();
    user.run(&["run", "jcs", "--out", ".", "--", "./mistyped"]).assert_exit(3);
    user.run(&["run", "jsc", "--out", ".", "--", "./mistyped"]).assert_exit(2);
    user.jcs(&["--out", ".", "--filter", "jcs/reject/*"], &[]).assert_exit(0);
    assert_eq!(failures(&user), saved);
    run_here(&user, &[], &[]).assert_exit(0);
    assert!(failures(&user).is_empty());
}

#[test]
fn saved_failures_that_a_run_reads_are_neither_removed_nor_copied() {
    let (user, saved) = with_failures();
    run_here(&user, &["--vectors", "failures"], ORDER).assert_exit(1);
    run_here(&user, &["--vectors", "failures"], &[]).assert_exit(0);
    assert_eq!(failures(&user), saved);

    let replay = |file: &str, defect: &[&str]| {
        user.run(&[&["replay", file, "--", WIREFAULT, "serve", "jcs"], defect].concat())
    };
    replay(saved.first().unwrap(), &["--defect", ORDER[0]]).assert_exit(1);
    let again = "target/wirefault/replay/failures/jcs-order-members.json";
    replay(again, &[]).assert_exit(0);
    assert!(user.path(again).exists());
}

#[test]
fn in_a_folder_of_version_0_1_the_report_tells_which_failures_are_ours() {
    let (user, saved) = with_failures();
    fs::remove_dir_all(user.path(".wirefault-state")).unwrap();
    let edited = saved.first().unwrap();
    user.write("failures/mine.json", user.text(edited));
    let file = File::options().append(true).open(user.path(edited)).unwrap();
    file.set_modified(SystemTime::now() + Duration::from_secs(60)).unwrap();
    // This removes the report, and must not forget what it told.
    run_here(&user, &["--baseline", "missing"], &[]).assert_exit(2);
    run_here(&user, &[], &[]).assert_exit(0);
    assert_eq!(failures(&user), [edited.clone(), "failures/mine.json".into()].into());
}

#[cfg(unix)]
#[test]
fn a_link_is_written_through_or_refused_and_never_replaced() {
    use std::os::unix::fs::symlink;

    let user = Workspace::new();
    fs::create_dir(user.path("links")).unwrap();
    symlink("../known.json", user.path("links/known.json")).unwrap();
    // The first run creates the link's target, and the second replaces it.
    for defects in [ORDER, &[]] {
        run_here(&user, &["--write-baseline", "links/known.json"], defects).assert_says("wrote");
        assert!(user.path("links/known.json").is_symlink());
        assert_eq!(user.json("known.json")["failures"][0].is_null(), defects.is_empty());
    }

    for (link, command) in [
        ("links/badge.svg", "report . --out links"),
        ("links/world.json", "world --out links"),
        ("links/wirefault.toml", "init jcs links"),
    ] {
        symlink("nowhere", user.path(link)).unwrap();
        user.run(&command.split(' ').collect::<Vec<_>>()).assert_exit(2).assert_says(link);
        assert!(user.path(link).is_symlink() && !user.path(link).exists());
    }

    let _socket = std::os::unix::net::UnixListener::bind(user.path("socket")).unwrap();
    run_here(&user, &["--write-baseline", "socket"], &[])
        .assert_exit(2)
        .assert_says("not a regular file");
}
