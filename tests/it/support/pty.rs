//! Drives a program in a real pseudo-terminal, and reads its screen through an emulator.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::{World, eventually};

pub const ESCAPE: &str = "\x1b";

pub struct Terminal {
    master: Box<dyn MasterPty + Send>,
    child: Box<dyn Child + Send + Sync>,
    keys: Arc<Mutex<Box<dyn Write + Send>>>,
    emulator: Arc<Mutex<vt100::Parser>>,
    output: Arc<Mutex<Vec<u8>>>,
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}

/// As in a real terminal, a frame that has begun is not shown until it has ended.
fn length_of_whole_frames(output: &[u8]) -> usize {
    let last = |mark: &[u8]| memchr::memmem::rfind(output, mark);
    match last(b"\x1b[?2026h") {
        Some(begin) if last(b"\x1b[?2026l") < Some(begin) => begin,
        _ => output.len(),
    }
}

impl Terminal {
    pub fn open(world: &World, args: &[&str]) -> Self {
        Self::start(world, env!("CARGO_BIN_EXE_quorate"), args, (110, 34))
    }

    pub fn start(world: &World, program: &str, args: &[&str], (columns, rows): (u16, u16)) -> Self {
        let pair = native_pty_system().openpty(size(columns, rows)).unwrap();
        let mut command = CommandBuilder::new(program);
        command.args(args);
        command.cwd(&world.folder);
        command.env_clear();
        command.env("TERM", "xterm-256color");
        command.env("COLORTERM", "truecolor");
        world.variables.iter().for_each(|(name, value)| command.env(name, value));
        let child = pair.slave.spawn_command(command).unwrap();
        let emulator =
            Arc::new(Mutex::new(vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0)));
        let output = Arc::new(Mutex::new(Vec::new()));
        let mut reader = pair.master.try_clone_reader().unwrap();
        let screen = Arc::clone(&emulator);
        let raw = Arc::clone(&output);
        let keys = Arc::new(Mutex::new(pair.master.take_writer().unwrap()));
        let replies = Arc::clone(&keys);
        let (text, background) = if world.has_light_terminal { ("0", "f") } else { ("f", "0") };
        let colour = |code: u8, level: &str| format!("\x1b]{code};rgb:{level}/{level}/{level}\x07");
        let answers = [
            ("\x1b]10;?", colour(10, text)),
            ("\x1b]11;?", colour(11, background)),
            ("\x1b[c", "\x1b[?62c".to_owned()),
        ];
        std::thread::spawn(move || {
            let mut unshown = Vec::new();
            let mut buffer = vec![0; 1 << 16];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                raw.lock().unwrap().extend(&buffer[..length]);
                unshown.extend(&buffer[..length]);
                let whole = length_of_whole_frames(&unshown);
                screen.lock().unwrap().process(&unshown[..whole]);
                unshown.drain(..whole);
                let text = String::from_utf8_lossy(&buffer[..length]);
                for (_, answer) in answers.iter().filter(|(question, _)| text.contains(question)) {
                    _ = replies.lock().unwrap().write_all(answer.as_bytes());
                }
            }
        });
        Self { keys, master: pair.master, child, emulator, output }
    }

    pub fn screen(&self) -> String {
        let emulator = self.emulator.lock().unwrap();
        let rows = emulator.screen().rows(0, emulator.screen().size().1.get());
        rows.map(|row| row.trim_end().to_owned()).collect::<Vec<_>>().join("\n")
    }

    /// The screen once it has stopped changing.
    pub fn settled_screen(&self) -> String {
        let mut last = String::new();
        let mut unchanged = 0;
        eventually(
            || self.screen(),
            || {
                unchanged = if std::mem::replace(&mut last, self.screen()) == last { unchanged + 1 } else { 0 };
                unchanged >= 15
            },
        );
        last
    }

    /// Every byte that the program has written.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&self.output.lock().unwrap()).into_owned()
    }

    /// The row and column at which `text` first stands.
    pub fn position_of(&self, text: &str) -> Option<(u16, u16)> {
        let screen = self.screen();
        let (row, before) =
            screen.lines().enumerate().find_map(|(row, line)| Some((row, &line[..line.find(text)?])))?;
        Some((row as u16, before.chars().count() as u16))
    }

    /// The first character of `text` on the screen.
    pub fn cell_of(&self, text: &str) -> Option<vt100::Cell> {
        let (row, column) = self.position_of(text)?;
        self.emulator.lock().unwrap().screen().cell(row, column).cloned()
    }

    pub fn color_of(&self, text: &str) -> Option<vt100::Color> {
        Some(self.cell_of(text)?.fgcolor())
    }

    /// Reports a mouse button at `text`: 0 is a click, 32 a drag and 65 the wheel downwards.
    #[track_caller]
    pub fn mouse(&mut self, button: u8, text: &str) -> &mut Self {
        let (row, column) = self.wait_for(text).position_of(text).unwrap();
        self.press(&format!("\x1b[<{button};{};{}M", column + 1, row + 1))
    }

    /// The `number`th text that was copied through the terminal.
    #[track_caller]
    pub fn copied(&self, number: usize) -> String {
        let encoded = || Some(self.output().split("\x1b]52;c;").nth(number)?.split_once('\x1b')?.0.to_owned());
        eventually(|| "a copy".to_owned(), || encoded().is_some());
        String::from_utf8(base64::Engine::decode(&base64::prelude::BASE64_STANDARD, encoded().unwrap()).unwrap())
            .unwrap()
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keys.lock().unwrap().write_all(keys.as_bytes()).unwrap();
        self
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> &mut Self {
        eventually(|| format!("“{text}” on\n{}", self.screen()), || self.screen().contains(text));
        self
    }

    /// Waits for a row that holds both texts.
    #[track_caller]
    pub fn wait_for_row(&mut self, text: &str, other: &str) -> &mut Self {
        let is_there = || self.screen().lines().any(|row| row.contains(text) && row.contains(other));
        eventually(|| format!("“{text}” beside “{other}” on\n{}", self.screen()), is_there);
        self
    }

    #[track_caller]
    pub fn wait_until_gone(&mut self, text: &str) -> &mut Self {
        eventually(|| format!("no “{text}” on\n{}", self.screen()), || !self.screen().contains(text));
        self
    }

    pub fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        self.master.resize(size(columns, rows)).unwrap();
        self
    }

    pub fn signal(&mut self, name: &str) -> &mut Self {
        let kill = format!("kill -{name} {}", self.child.process_id().unwrap());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        self
    }

    #[track_caller]
    pub fn exit_status(&mut self) -> u32 {
        let mut status = None;
        let screen = self.screen();
        eventually(
            || format!("an exit from\n{screen}"),
            || {
                status = self.child.try_wait().unwrap();
                status.is_some()
            },
        );
        status.unwrap().exit_code()
    }

    /// Waits until the main screen, the cursor and line editing are all back.
    #[cfg(unix)]
    #[track_caller]
    pub fn assert_restored(&self) {
        eventually(
            || format!("a restored terminal after {:?}", self.output()),
            || {
                let emulator = self.emulator.lock().unwrap();
                let screen = emulator.screen();
                let modes = format!("{:?}", self.master.get_termios().unwrap().local_flags);
                !screen.alternate_screen()
                    && !screen.hide_cursor()
                    && !screen.bracketed_paste()
                    && modes.contains("ICANON")
            },
        );
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
