//! Carries an agent program's MCP session to the process that runs the review.
//!
//! The program starts `quorate bridge FILE` as its MCP server. The file, which only the user can read, names a port on
//! loopback and a password, so no argument of the agent's says who is calling, and nobody else can call.

use std::io::Write;
use std::net::{Ipv4Addr, Shutdown};
use std::path::{Path, PathBuf};

use tokio::io::AsyncReadExt;
use tokio::net::TcpListener;

use crate::error::{Context, Result};
use crate::llm::ToolServer;

pub const COMMAND: &str = "bridge";

pub struct Landing {
    listener: TcpListener,
    password: String,
    file: PathBuf,
}

impl Landing {
    /// `folder` must be private.
    pub async fn open(folder: &Path) -> std::io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let password = uuid::Uuid::new_v4().simple().to_string();
        let file = folder.join("bridge");
        std::fs::write(&file, format!("{} {password}", listener.local_addr()?.port()))?;
        Ok(Self { listener, password, file })
    }

    /// The program and arguments that reach this landing.
    pub fn command_line(&self) -> std::io::Result<Vec<String>> {
        Ok(vec![std::env::current_exe()?.display().to_string(), COMMAND.to_owned(), self.file.display().to_string()])
    }

    /// Serves until dropped. An agent may start its server more than once.
    pub async fn serve(self, server: ToolServer) {
        let mut sessions = tokio::task::JoinSet::new();
        while let Ok((mut stream, _)) = self.listener.accept().await {
            let server = server.clone();
            let password = self.password.clone();
            sessions.spawn(async move {
                let mut offered = vec![0; password.len()];
                if stream.read_exact(&mut offered).await.is_ok()
                    && blake3::hash(&offered) == blake3::hash(password.as_bytes())
                {
                    let (input, output) = stream.into_split();
                    _ = server.run(input, output).await;
                }
            });
        }
    }
}

/// The other end: joins standard input and output to the landing that `file` names.
pub fn cross(file: &Path) -> Result<()> {
    let carry = || -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        let address = std::fs::read_to_string(file)?;
        let (port, password) = address.split_once(' ').ok_or("it names no port")?;
        let mut inbound = std::net::TcpStream::connect((Ipv4Addr::LOCALHOST, port.parse::<u16>()?))?;
        inbound.set_nodelay(true)?;
        inbound.write_all(password.as_bytes())?;
        let mut outbound = inbound.try_clone()?;
        std::thread::spawn(move || {
            std::io::copy(&mut std::io::stdin(), &mut outbound).and_then(|_| outbound.shutdown(Shutdown::Write))
        });
        Ok(std::io::copy(&mut inbound, &mut std::io::stdout()).map(drop)?)
    };
    carry().context("cannot reach the review", "Quorate starts this itself; for your own agent, use `quorate mcp`.")
}
