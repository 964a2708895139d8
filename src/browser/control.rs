//! What a page holds at one moment: its controls, its links and what looks wrong on it.

use serde::{Deserialize, Serialize};
use url::Url;

const MASK: &str = "[masked]";
/// Of ASCII, as some languages put no space between their own words and a name.
const WORD_EDGE: &str = r"(?-u:\b)";

/// An element of a page, most often one that can be pressed.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Control {
    /// The same after the page has drawn it anew.
    pub key: String,
    /// Such as "the button “Buy”".
    pub name: String,
    /// Texts by which to find it in a source file, the surest first.
    pub clues: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Button,
    /// One that a script may take over, or that a crawl must not follow.
    Link,
    /// One that acts by itself, outside a form.
    Field,
}

/// The order in which controls are tried, so that none takes away what is still to come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Ordinary,
    Register,
    SignIn,
    Destructive,
    SignOut,
    /// A form such as "Forgot your password?" is sent again, now that the account exists.
    Recover,
    /// A sign-in that has worked is sent again, with a password that must be refused.
    WrongPassword,
    /// Other labels would hide what each control is for.
    Language,
}

/// The way in which a control is like the others of its family.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Likeness {
    /// The same control of other records.
    Row,
    /// The days of a calendar, or the squares of a board.
    Cell,
    /// The same control in the header, menu or footer of other pages.
    Frame,
    /// The same place, under other labels.
    Slot,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Candidate {
    pub control: Control,
    pub role: Role,
    pub stage: Stage,
    #[serde(rename = "group")]
    pub likeness: Likeness,
    pub family: String,
    /// Where it is in the page, whatever its label and whatever else is open.
    pub spot: String,
    /// A link's address.
    pub target: Option<Url>,
    /// It may be enabled once its fields are filled.
    pub is_disabled: bool,
    /// A library may act on those, as Bootstrap does.
    pub has_data_attributes: bool,
    pub is_submit: bool,
    /// It says that it adds or saves, and has an empty field for free text.
    pub adds_text: bool,
    /// It saves a record that holds made-up values, and only those are typed over.
    pub edits_sample: bool,
    /// It asks for nothing but the name or the address of an account.
    pub recovers_account: bool,
    /// Such as Cancel.
    pub is_closing: bool,
    /// Such as Next: each press may show something new.
    pub is_advancing: bool,
    /// Such as Back.
    pub is_retreating: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SymptomKind {
    Blank,
    Loading,
    /// Such as `NaN`.
    Nonsense,
    ErrorText,
    NotFound,
    BrokenImage,
    SourcelessImage,
    Covered,
    IgnoresMouse,
    Overflow,
    KeyboardTrap,
    /// Such as `{{ name }}`.
    Unrendered,
    /// Such as one to `/posts/undefined`.
    LinkToNoRecord,
    /// It stays empty whatever is typed.
    DeafField,
    NamelessField,
    /// It lies under its own backdrop.
    BuriedDialog,
    /// Its colour is nearly that of its background.
    Unreadable,
    /// A script takes it, and the browser sends it too.
    ReloadingForm,
    ShutMenu,
    JoinedNumbers,
    ChangedValue,
    UnstoredEdit,
    SearchMisses,
    KeptScore,
    StaleGameOver,
    /// Such as `<User 3>`.
    ObjectText,
    /// A press has led to a page that only apologises.
    ErrorPage,
    Undeleted,
    /// What was typed is stored under a key that the page does not ask for.
    UnreadKey,
    LostField,
    /// A new record has the address of an older one.
    SharedAddress,
    /// It lies under a fixed bar.
    HiddenText,
    OverlappingText,
    RaggedBoard,
    StoppedClock,
    /// What the page shows contradicts the rest of it, or the press. The text says how.
    Contradiction,
    /// React's `count && …`.
    StrayZero,
    /// A press has left only the page's frame, and a reload brings the rest back.
    Emptied,
    /// It was deleted, and a reload brings it back.
    Returned,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Symptom {
    pub kind: SymptomKind,
    pub text: String,
    /// The text with the words on both sides of it.
    pub context: Option<String>,
    /// For a contradiction.
    pub title: Option<String>,
    pub element: Control,
}

#[derive(Debug, Deserialize)]
pub struct Survey {
    pub url: Url,
    pub status: u16,
    /// Not for an image, JSON or the like.
    pub is_page: bool,
    pub controls: Vec<Candidate>,
    pub symptoms: Vec<Symptom>,
    /// Each address on the site's origin, and how the page spells it.
    pub links: Vec<(Url, String)>,
    /// The links that are named after a record in a list, with that name.
    pub record_links: Vec<(Url, String)>,
    /// The keys of the visible fields.
    pub fields: Vec<String>,
    /// It has the text that is typed into fields for free text.
    pub shows_sample: bool,
    pub asks_for_password: bool,
    /// The scripts in plain `<script>` tags. Without one, the others still run.
    pub scripts: Vec<String>,
    /// Its markup does nothing until a library has read it.
    pub awaits_framework: bool,
    /// Its cookies and storage.
    pub stored: String,
    /// As JSON, unless it is empty.
    pub local_storage: Option<String>,
    /// The keys of its storage that it has asked for.
    pub keys_read: Vec<String>,
    pub text: String,
}

impl Survey {
    pub fn shows(&self, kind: SymptomKind) -> bool {
        self.symptoms.iter().any(|symptom| symptom.kind == kind)
    }
}

/// What is typed where a form asks who is there.
#[derive(Clone, Serialize)]
pub struct Account {
    pub username: String,
    pub email: String,
    pub password: String,
}

impl Account {
    /// A new one each time, as an app may keep its users from one run to the next. A long name would not fit
    /// a heading that most names fit.
    pub fn made_up() -> Self {
        let username = format!("test{}", &uuid::Uuid::new_v4().simple().to_string()[..4]);
        Self { email: format!("{username}@example.com"), username, password: "Correct-horse-9!".to_owned() }
    }

    /// The name is masked as a whole word and in any case, as a page may greet `ada` as "Ada".
    pub fn masked_in(&self, text: &str) -> String {
        let spellings = |secret: &str| {
            let in_a_query: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
            [secret.to_owned(), in_a_query.replace('+', "%20"), in_a_query].map(|each| regex::escape(&each)).join("|")
        };
        let edge = |letter: Option<char>| {
            if letter.is_some_and(|letter| letter.is_ascii_alphanumeric()) { WORD_EDGE } else { "" }
        };
        let name = &self.username;
        let mut secrets = [
            (self.password.len(), spellings(&self.password)),
            (name.len(), format!("{}(?i:{}){}", edge(name.chars().next()), spellings(name), edge(name.chars().last()))),
        ];
        // One may begin with the other.
        secrets.sort_by_key(|(length, _)| std::cmp::Reverse(*length));
        let patterns: Vec<String> =
            secrets.into_iter().filter(|(length, _)| *length > 0).map(|(_, each)| each).collect();
        match regex::Regex::new(&patterns.join("|")) {
            _ if patterns.is_empty() => text.to_owned(),
            Ok(secret) => secret.replace_all(text, MASK).into_owned(),
            Err(_) => MASK.to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Account;

    #[test]
    fn a_name_is_masked_as_a_word_in_any_case_and_a_password_anywhere() {
        let account = Account { username: "ada".to_owned(), email: String::new(), password: "ada 1!".to_owned() };
        assert_eq!(
            account.masked_in("Hi Ada, from Canada: /users/ada?word=ada+1%21 xada 1!"),
            "Hi [masked], from Canada: /users/[masked]?word=[masked] x[masked]"
        );
    }
}
