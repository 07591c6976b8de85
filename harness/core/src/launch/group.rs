//! A child in a process group of its own, so that all that it starts can be stopped with it.

use std::io;
use std::process::{Child, Command};

/// Dropping it leaves the processes running.
pub(super) struct Group {
    pub leader: Child,
    #[cfg(unix)]
    _watchdog: Option<unix::Watchdog>,
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let leader = command.spawn()?;
        Ok(Self {
            #[cfg(unix)]
            _watchdog: unix::Watchdog::over(&leader),
            leader,
        })
    }

    /// `is_silent` tells whether every process has closed the stderr that we gave the leader.
    #[cfg_attr(not(unix), expect(unused_variables))]
    pub fn stop(&mut self, is_silent: impl Fn() -> bool) {
        let leader = &mut self.leader;
        #[cfg(unix)]
        unix::terminate(leader, is_silent);
        #[cfg(windows)]
        let _ =
            Command::new("taskkill").args(["/T", "/F", "/PID", &leader.id().to_string()]).output();
        let _ = leader.kill();
        let _ = leader.wait();
    }
}

#[cfg(unix)]
mod unix {
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command, Stdio};
    use std::thread;
    use std::time::{Duration, Instant};

    use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

    /// How long a group may take to end by itself after SIGTERM.
    const GRACE: Duration = Duration::from_secs(2);
    /// The grace once the group seems to hold only zombies, which a container's init may never reap.
    const LAST_GRACE: Duration = Duration::from_millis(200);

    /// Stops the group if wirefault itself is killed: its end of the pipe closes, and `read` returns.
    pub(super) struct Watchdog(Child);

    impl Watchdog {
        pub fn over(leader: &Child) -> Option<Self> {
            let script = r#"read -r _; kill -TERM "-$1" && sleep 2 && kill -KILL "-$1""#;
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", script, "wirefault-watchdog", &leader.id().to_string()]);
            shell.process_group(0).stdin(Stdio::piped());
            shell.stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok().map(Self)
        }
    }

    impl Drop for Watchdog {
        fn drop(&mut self) {
            let _ = self.0.kill();
            let _ = self.0.wait();
        }
    }

    pub(super) fn terminate(leader: &mut Child, is_silent: impl Fn() -> bool) {
        let group = Pid::from_child(leader);
        let _ = kill_process_group(group, Signal::TERM);
        let mut deadline = Instant::now() + GRACE;
        // Not `deadline::poll`: the grace period holds after Ctrl-C too.
        while let Ok(status) = leader.try_wait()
            && test_kill_process_group(group).is_ok()
        {
            if status.is_some() && is_silent() {
                deadline = deadline.min(Instant::now() + LAST_GRACE);
            }
            if Instant::now() > deadline {
                let _ = kill_process_group(group, Signal::KILL);
                break;
            }
            thread::sleep(Duration::from_millis(2));
        }
    }
}
