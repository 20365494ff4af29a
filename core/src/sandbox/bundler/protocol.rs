//! What the host and the bundler agree on, as postcard. The bundler's crate includes this file too.
//!
//! The host calls `reserve` for a buffer, fills it with a [`Request`], and calls `bundle`. That gives the
//! length and the address of a [`Reply`]. Before it works on a file, the bundler logs the file's path.

use serde::{Deserialize, Serialize};

/// The most files in one policy, those of skills included.
pub const MAX_MODULES: usize = 64;

/// The last line of what has been built. Building that again changes nothing.
pub const BUILT_MARK: &str = "\n//# playerthree";

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct File<'a> {
    pub path: &'a str,
    pub text: &'a str,
}

#[derive(Serialize, Deserialize)]
pub struct Request<'a> {
    /// Scripts that run first, in the global scope.
    #[serde(borrow)]
    pub includes: Vec<File<'a>>,
    /// All that an import can name. Of two with the same path, the first counts.
    pub files: Vec<File<'a>>,
    /// The path of the file that exports `think`.
    pub entry: &'a str,
    /// The entry came without a file name, so only its text can tell JS from TypeScript.
    pub is_entry_unnamed: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Built(Bundle),
    Refused(Refusal),
}

#[derive(Serialize, Deserialize)]
pub struct Bundle {
    /// `None` if the includes and the entry need only be joined by line breaks.
    pub script: Option<String>,
    /// A source map as JSON. It is `None` if it would say nothing.
    pub map: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Refusal {
    pub kind: RefusalKind,
    pub message: String,
}

#[derive(Serialize, Deserialize)]
pub enum RefusalKind {
    Source,
    NoThink,
    TooManyModules,
    /// An import names none of the files. Any one of these paths would serve it.
    Missing(Vec<String>),
}
