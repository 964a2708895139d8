//! Each guarantee, as root and as an ordinary user, with user namespaces and without.

use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::os::unix::process::CommandExt;
use std::process::Command;

use tempfile::TempDir;

use crate::support::github::{self, GitHub};
use crate::support::*;

const NOBODY: u32 = 65534;

/// A kind of system, and a user on it.
struct Machine {
    world: World,
    /// The probe and Quorate, where any user can run them.
    tools: TempDir,
    kind: &'static str,
    /// Another user than the test's own.
    user: Option<u32>,
}

/// Only root can also be someone else.
fn machines() -> impl Iterator<Item = Machine> {
    let users = if rustix::process::geteuid().is_root() { vec![None, Some(NOBODY)] } else { vec![None] };
    users.into_iter().flat_map(|user| ["as-it-is", "without-namespaces"].map(|kind| Machine::new(kind, user)))
}

impl Machine {
    fn new(kind: &'static str, user: Option<u32>) -> Self {
        let mut world = World::cart();
        let tools = tempfile::tempdir().unwrap();
        std::fs::set_permissions(tools.path(), PermissionsExt::from_mode(0o755)).unwrap();
        write(&tools.path().join("probe.c"), include_str!("probe.c"));
        Run::of(world.program("cc", tools.path(), &["-w", "probe.c", "-o", "probe"]).output().unwrap()).ok();
        let built = env!("CARGO_BIN_EXE_quorate");
        let quorate = tools.path().join("quorate");
        if std::fs::hard_link(built, &quorate).is_err() {
            Run::of(Command::new("cp").arg(built).arg(&quorate).output().unwrap()).ok();
        }
        world.set("PATH", &format!("{}:{}", tools.path().display(), std::env::var("PATH").unwrap()));
        Self { world, tools, kind, user }
    }

    fn program(&self, program: &str, args: &[&str]) -> Command {
        println!("{}, as {:?}", self.kind, self.user);
        let mut command = self.world.program(program, &self.world.folder, args);
        if let Some(user) = self.user {
            let mut chown = Command::new("chown");
            Run::of(chown.args(["-R", &format!("{user}:{user}")]).arg(self.world.path("")).output().unwrap()).ok();
            command.uid(user).gid(user);
        }
        command
    }

    fn run(&self, args: &[&str]) -> Run {
        let mut command = self.program("probe", &[self.kind]);
        Run::of(command.arg(self.tools.path().join("quorate")).args(args).output().unwrap())
    }

    /// What the `performance` axis says of a script.
    fn outcome(&self, target: &str, script: &str, settings: &str) -> String {
        self.world
            .configure(&format!("[commands]\nbench = '''{script}'''\n[sandbox]\ntimeout_seconds = 60\n{settings}"));
        let review = self.run(&["review", target, "--yes", "--json"]).json();
        find(&review["axes"], "name", "performance")["detail"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    fn assert_says(&self, script: &str, settings: &str, wanted: &str) {
        let said = self.outcome(CHANGE, script, settings);
        assert!(said.contains(wanted), "{said}");
    }

    /// Shows that an attempt fails because of the sandbox, and for no other reason.
    #[track_caller]
    fn assert_works_outside(&self, script: &str, wanted: &str) {
        let said = Run::of(self.program("sh", &["-c", script]).output().unwrap()).stdout;
        assert!(said.contains(wanted), "{said}");
    }
}

#[test]
fn a_command_reaches_no_server_or_socket_of_another_program() {
    for machine in machines() {
        let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
        let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
        write(&machine.world.path("user/lent/file"), "");
        let [stream, datagram] = ["user/lent/stream", "user/lent/datagram"].map(|name| machine.world.path(name));
        let _sockets = (UnixListener::bind(&stream).unwrap(), UnixDatagram::bind(&datagram).unwrap());
        let [tcp_port, udp_port] = [tcp.local_addr(), udp.local_addr()].map(|address| address.unwrap().port());
        let script = format!("probe reach {tcp_port} {udp_port} {} {}", stream.display(), datagram.display());
        machine.assert_says(&script, "read = ['~/lent']", "worked: end");
        tcp.set_nonblocking(true).unwrap();
        udp.set_nonblocking(true).unwrap();
        assert!(tcp.accept().is_err() && udp.recv(&mut [0]).is_err());
        machine.assert_says(&script, "network = true", "worked: tcp end");
        machine.assert_works_outside(&script, "worked: tcp unix datagram end");
    }
}

#[test]
fn a_command_changes_nothing_about_a_file_outside_its_folders_even_one_that_it_can_read() {
    for machine in machines() {
        let file = machine.world.path("user/lent/file");
        write(&file, "kept");
        let state = || file.metadata().map(|about| (about.mode(), about.mtime(), about.len())).unwrap();
        let before = state();
        let script = format!("probe change {}", file.display());
        machine.assert_says(&script, "read = ['~/lent']", "worked: end");
        assert_eq!(state(), before);
        machine.assert_works_outside(&script, "worked: chmod fchmod chown times truncate through-link");
    }
}

#[test]
fn a_command_uses_its_own_servers_and_files_freely() {
    for machine in machines() {
        machine.assert_says(
            "probe own",
            "",
            "worked: tcp unix status chmod fchmod chown times truncate through-link end",
        );
        let script =
            "touch -d @86400 a; chmod 751 a; mkdir b; tar c a | tar xp -C b; cp -p b/a c; stat -c %a/%Y c; false";
        machine.assert_says(script, "", "751/86400");
    }
}

#[test]
fn a_command_has_no_capabilities_and_neither_sees_nor_touches_other_processes() {
    for machine in machines() {
        // In a fresh process table, a low number could be the command's own.
        let mut others: Vec<_> = (0..16).map(|_| machine.program("sleep", &["60"]).spawn().unwrap()).collect();
        let script = format!("probe meddle {}", others.iter().map(|other| other.id()).max().unwrap());
        machine.assert_says(&script, "", "worked: end");
        machine.assert_works_outside(&script, "worked: environ cmdline signal priority limits");
        for other in &mut others {
            other.kill().and_then(|()| other.wait()).unwrap();
        }
    }
}

#[test]
fn memory_and_processes_are_limited_for_all_that_a_command_starts_together() {
    for machine in machines() {
        machine.assert_says("probe hold 30 & probe hold 30 & probe hold 30", "memory_mb = 64", "over 64 MiB of memory");
        let script = "for each in $(seq 24); do setsid sleep 7501 & done; wait";
        machine.assert_says(script, "processes = 16", "over 16 processes");
        assert!(!is_running("sleep 7501"));
    }
}

#[test]
fn verify_reaches_a_server_that_a_confined_command_starts() {
    for machine in machines() {
        machine.world.configure("[commands]\nserve = 'probe serve'\n[browser]\nprogram = '/no/browser'\n");
        let record = machine.run(&["verify", "--yes", "--json"]).json_with(1);
        assert!(each(&record["findings"], "title").to_string().contains("/gone"), "{record:#}");
    }
}

#[test]
fn the_doctor_says_what_holds() {
    for (kind, result, wanted) in [
        ("without-namespaces", "pass", "without namespaces: no network, no other processes"),
        ("without-landlock", "warn", "not confined on this system (cannot use Landlock"),
    ] {
        let machine = Machine::new(kind, None);
        machine.world.configure("[browser]\nprogram = '/no/browser'\n");
        let said = machine.run(&["doctor", "--json"]).json();
        let sandbox = find(&said, "name", "sandbox");
        assert!(sandbox["result"] == result && sandbox["detail"].as_str().unwrap().contains(wanted), "{sandbox}");
    }
}

#[test]
fn unconfined_a_pull_requests_commands_are_refused_unless_the_users_own_configuration_allows_them() {
    let mut machine = Machine::new("without-landlock", None);
    let script = "echo it $((6 * 7)); false";
    machine.assert_says(script, "", "it 42");
    let _github = GitHub::host(&mut machine.world);
    let said = machine.outcome(github::PULL, script, "[guard]\nrunCommand = 'allow'");
    assert!(said.contains("refused") && said.contains("sandbox.allow_unconfined") && !said.contains("it 42"), "{said}");
    assert!(machine.outcome(github::PULL, script, "allow_unconfined = true").contains("it 42"));
}
