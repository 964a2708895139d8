//! One real Gitea for all tests, on loopback and in offline mode. It ends with the test program.

use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{RUNTIME, Run, write};

/// Gitea refuses to run as root.
const NOBODY: u32 = 65534;
const PASSWORD: &str = "not-a-secret";

pub static SERVER: LazyLock<Server> = LazyLock::new(Server::start);

pub struct Server {
    pub url: String,
    /// Of `author`, who is an administrator.
    pub token: String,
    client: reqwest::Client,
    /// It stops the server when its input is closed.
    _keeper: Child,
}

/// Links and clone addresses follow the `Host` header, so that they lead through each test's proxy.
fn settings(port: u16) -> String {
    format!(
        "[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = http://127.0.0.1:{port}/\n\
         PUBLIC_URL_DETECTION = auto\nDISABLE_SSH = true\nOFFLINE_MODE = true\n\
         [database]\nDB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 30000\n\
         [security]\nINSTALL_LOCK = true\nPASSWORD_HASH_ALGO = pbkdf2$10$16\n\
         [indexer]\nISSUE_INDEXER_TYPE = db\n[queue]\nTYPE = channel\n[log]\nLEVEL = Error\n\
         [cron.update_checker]\nENABLED = false\n"
    )
}

fn command(folder: &Path, script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]).current_dir(folder).env_clear().env("PATH", std::env::var("PATH").unwrap());
    command.env("HOME", folder).env("GITEA_WORK_DIR", folder).env("USER", "gitea");
    if rustix::process::geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}

impl Server {
    fn start() -> Self {
        let program = std::env::var("QUORATE_TEST_GITEA").expect("QUORATE_TEST_GITEA names the gitea program");
        let folder = tempfile::tempdir().unwrap().keep();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        write(&folder.join("custom/conf/app.ini"), settings(port));
        // Copied, since the server's user may not be let into the folder that it was installed in.
        Run::of(Command::new("cp").arg(program).arg(folder.join("gitea")).output().unwrap()).ok();
        if rustix::process::geteuid().is_root() {
            Run::of(Command::new("chown").args(["-R", &format!("{NOBODY}:{NOBODY}")]).arg(&folder).output().unwrap())
                .ok();
        }
        let setup = format!(
            "./gitea migrate && ./gitea admin user create --admin --username author --password {PASSWORD} \
             --email author@example.invalid --must-change-password=false \
             && ./gitea admin user generate-access-token --username author --scopes all --raw"
        );
        let printed = Run::of(command(&folder, &setup).output().unwrap()).ok().stdout;
        let keep = "./gitea web >log 2>&1 & read -r _; kill -9 $!; wait; rm -rf \"$GITEA_WORK_DIR\"";
        let keeper = command(&folder, keep).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let server = Self {
            url: format!("http://127.0.0.1:{port}"),
            token: printed.lines().last().unwrap().to_owned(),
            client: reqwest::Client::builder().no_proxy().build().unwrap(),
            _keeper: keeper.unwrap(),
        };
        let deadline = Instant::now() + Duration::from_secs(180);
        while RUNTIME.block_on(async { server.request(Method::GET, "/api/healthz").send().await }).is_err() {
            assert!(Instant::now() < deadline, "{:?}", std::fs::read_to_string(folder.join("log")));
            std::thread::sleep(Duration::from_millis(100));
        }
        server
    }

    pub fn request(&self, method: Method, path: &str) -> reqwest::RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url))
    }

    /// The answer, which must be a success.
    pub fn send(&self, request: reqwest::RequestBuilder, body: &Value) -> Value {
        RUNTIME.block_on(async {
            let response =
                request.header("content-type", "application/json").body(body.to_string()).send().await.unwrap();
            let said = format!("{} {}", response.status(), response.url());
            let is_success = response.status().is_success();
            let text = response.text().await.unwrap();
            assert!(is_success, "{said}: {text}");
            serde_json::from_str(&text).unwrap_or_default()
        })
    }

    pub fn call(&self, token: &str, method: Method, route: &str, body: &Value) -> Value {
        self.send(self.request(method, &format!("/api/v1{route}")).bearer_auth(token), body)
    }

    /// Returns their token, which has only the scopes that the docs ask for.
    pub fn add_user(&self, login: &str) -> String {
        let email = format!("{login}@example.invalid");
        let user = json!({ "username": login, "email": email, "password": PASSWORD, "must_change_password": false });
        self.call(&self.token, Method::POST, "/admin/users", &user);
        let request = self.request(Method::POST, &format!("/api/v1/users/{login}/tokens"));
        let wanted = json!({ "name": "quorate", "scopes": ["write:repository", "write:issue", "read:user"] });
        self.send(request.basic_auth(login, Some(PASSWORD)), &wanted)["sha1"].as_str().unwrap().to_owned()
    }
}
