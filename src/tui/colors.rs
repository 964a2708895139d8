//! A theme as this terminal can show it: in full colour, in 256 or 16 colours, or in none.

use ratatui::style::{Color, Style};
use terminal_colorsaurus::{QueryOptions, ThemeMode};

use super::theme::{Rgb, Role, Theme};
use crate::config::{ColorDepth, Config};
use crate::environment::Environment;
use crate::error::Result;
use crate::review::{Outcome, Priority, Word};

/// One role's look, as text and behind text.
#[derive(Debug, Clone, Copy)]
pub struct Ink {
    fg: Style,
    bg: Style,
}

impl Ink {
    pub fn fg(self) -> Style {
        self.fg
    }

    pub fn bg(self) -> Style {
        self.bg
    }

    /// Stands out with any number of colours.
    pub fn badge(self) -> Style {
        self.fg.reversed().bold()
    }

    fn of(theme: &Theme, role: Role, depth: ColorDepth) -> Self {
        let Rgb([red, green, blue]) = theme.rgb(role);
        let color = match depth {
            ColorDepth::Full => Color::Rgb(red, green, blue),
            ColorDepth::Indexed => Color::Indexed(indexed(theme, role)),
            ColorDepth::Basic | ColorDepth::None => return Self::by_role(role, depth),
        };
        let fg = Style::new().fg(color);
        let bg = Style::new().bg(color);
        let Rgb([red, green, blue]) = theme.rgb(Role::Text);
        // Syntax colours are hard to read on the stronger tint.
        let text = if depth == ColorDepth::Full {
            Color::Rgb(red, green, blue)
        } else {
            Color::Indexed(indexed(theme, Role::Text))
        };
        Self { fg, bg: if matches!(role, Role::AddedWord | Role::RemovedWord) { bg.fg(text).bold() } else { bg } }
    }

    /// The terminal's own palette has no pale tints, so a changed line's text takes the colour instead.
    fn by_role(role: Role, depth: ColorDepth) -> Self {
        let color = match role {
            _ if depth == ColorDepth::None => None,
            Role::Accent | Role::Function | Role::Moved => Some(Color::Cyan),
            Role::Good | Role::Added => Some(Color::Green),
            Role::Danger | Role::Removed => Some(Color::Red),
            Role::Warning | Role::Type | Role::String | Role::Constant => Some(Color::Yellow),
            Role::Keyword => Some(Color::Magenta),
            _ => None,
        };
        let plain = color.map_or(Style::new(), |color| Style::new().fg(color));
        match role {
            Role::Muted | Role::Border | Role::Comment => Self { fg: plain.dim(), bg: plain },
            Role::Selection => Self { fg: plain, bg: plain.bold() },
            Role::AddedWord | Role::RemovedWord => Self { fg: plain, bg: plain.bold().underlined() },
            _ => Self { fg: plain, bg: plain },
        }
    }
}

fn indexed(theme: &Theme, role: Role) -> u8 {
    let Rgb(mut channels) = theme.rgb(role);
    // The nearest to a faint tint is a grey, so a tint becomes the faintest colour of its hue.
    if matches!(role, Role::Added | Role::Removed | Role::AddedWord | Role::RemovedWord) {
        let least = channels.into_iter().min().unwrap_or(0);
        let most = channels.into_iter().max().unwrap_or(0);
        let (low, high) = match (theme.is_light(), matches!(role, Role::Added | Role::Removed)) {
            (false, true) => (0, 95),
            (false, false) => (0, 135),
            (true, true) => (215, 255),
            (true, false) => (175, 255),
        };
        channels = channels.map(|channel| if channel >= most - (most - least) / 8 { high } else { low });
    }
    anstyle_lossy::rgb_to_xterm(anstyle::RgbColor(channels[0], channels[1], channels[2])).0
}

#[derive(Debug, Clone, Copy)]
pub struct Colors {
    pub depth: ColorDepth,
    pub background: Ink,
    pub surface: Ink,
    pub selection: Ink,
    pub border: Ink,
    pub text: Ink,
    pub muted: Ink,
    pub accent: Ink,
    pub good: Ink,
    pub warning: Ink,
    pub danger: Ink,
    by_role: [Ink; Role::ALL.len()],
}

impl Colors {
    pub fn new(theme: &Theme, depth: ColorDepth) -> Self {
        let by_role: [Ink; Role::ALL.len()] = std::array::from_fn(|index| Ink::of(theme, Role::ALL[index], depth));
        let ink = |role: Role| by_role[role as usize];
        Self {
            depth,
            background: ink(Role::Background),
            surface: ink(Role::Surface),
            selection: ink(Role::Selection),
            border: ink(Role::Border),
            text: ink(Role::Text),
            muted: ink(Role::Muted),
            accent: ink(Role::Accent),
            good: ink(Role::Good),
            warning: ink(Role::Warning),
            danger: ink(Role::Danger),
            by_role,
        }
    }

    /// Asks the terminal for its background, unless that could make no difference.
    pub fn choose(config: &Config, environment: &Environment) -> Result<Self> {
        let depth = config.view.colors.unwrap_or_else(|| depth_of(environment));
        crossterm::style::force_color_output(true);
        let is_light = || {
            matches!(depth, ColorDepth::Full | ColorDepth::Indexed)
                && std::io::IsTerminal::is_terminal(&std::io::stdout())
                && terminal_colorsaurus::theme_mode(QueryOptions::default()).is_ok_and(|mode| mode == ThemeMode::Light)
        };
        let by_terminal = || if is_light() { &config.view.light_theme } else { &config.view.dark_theme };
        Ok(Self::new(&Theme::load(config.theme.as_ref().unwrap_or_else(by_terminal), &environment.home)?, depth))
    }

    pub fn ink(&self, role: Role) -> Ink {
        self.by_role[role as usize]
    }

    pub fn priority(&self, priority: Priority) -> Ink {
        match priority {
            Priority::P0 => self.danger,
            Priority::P1 => self.warning,
            Priority::P2 => self.accent,
            Priority::P3 => self.muted,
        }
    }

    pub fn outcome(&self, outcome: Outcome) -> Ink {
        match outcome {
            Outcome::Ship => self.good,
            Outcome::Hold => self.warning,
            Outcome::Block => self.danger,
        }
    }
}

fn depth_of(environment: &Environment) -> ColorDepth {
    let term = environment.variable("TERM").unwrap_or_default();
    // COLORTERM does not cross ssh, but these names do.
    let is_full = matches!(environment.variable("COLORTERM"), Some("truecolor" | "24bit"))
        || ["direct", "kitty", "ghostty", "alacritty", "wezterm", "foot"].iter().any(|name| term.contains(name))
        || environment.variable("WT_SESSION").is_some();
    match () {
        () if environment.variable("NO_COLOR").is_some() || term == "dumb" => ColorDepth::None,
        () if is_full => ColorDepth::Full,
        () if term.contains("256") => ColorDepth::Indexed,
        () => ColorDepth::Basic,
    }
}
