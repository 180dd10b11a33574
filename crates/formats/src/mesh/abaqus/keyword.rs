//! The two kinds of line in a deck: a keyword with its parameters, and data between commas.

use crate::mesh::text;
use crate::text::quoted;

/// Abaqus allows 80 characters. Each instance of a part copies the names of its sets.
const LONGEST_NAME: usize = 256;

/// The trimmed fields of a line, less the empty ones that commas at its end leave. Quotes protect commas.
pub(super) fn fields(mut line: &[u8]) -> impl Iterator<Item = &[u8]> {
    while let Some(shorter) = line.strip_suffix(b",") {
        line = shorter.trim_ascii_end();
    }
    let mut is_quoted = false;
    let separates = move |&byte: &u8| {
        is_quoted ^= byte == b'"';
        byte == b',' && !is_quoted
    };
    line.split(separates).map(<[u8]>::trim_ascii)
}

/// Neither letter case nor blanks matter in the names of keywords and parameters.
fn canonical(name: &str) -> String {
    name.to_uppercase().split_whitespace().collect()
}

pub(super) struct Keyword {
    /// As in `*END PART`, for messages.
    pub(super) title: String,
    /// As in `ENDPART`.
    pub(super) name: String,
    parameters: Vec<(String, String)>,
}

impl Keyword {
    pub(super) fn new(line: &[u8]) -> Self {
        let mut fields = fields(line).map(text::name);
        let title: String = fields.next().unwrap_or_default().to_uppercase().chars().take(80).collect();
        let parameter = |field: String| {
            let (name, value) = field.split_once('=').unwrap_or((&field, ""));
            (canonical(name), value.trim().to_owned())
        };
        Self {
            name: canonical(title.trim_start_matches('*')),
            title,
            parameters: fields.map(parameter).collect(),
        }
    }

    /// Whether this line holds parameters. Many programs end a keyword with a comma though data follows.
    pub(super) fn is_continued_by(line: &[u8]) -> bool {
        let first = fields(line).next().unwrap_or_default();
        let is_flag =
            ["GENERATE", "INTERNAL", "UNSORTED"].map(|flag| first.eq_ignore_ascii_case(flag.as_bytes()));
        !first.starts_with(b"*") && (first.contains(&b'=') || is_flag.contains(&true))
    }

    pub(super) fn get(&self, parameter: &str) -> Option<&str> {
        self.parameters.iter().find(|(name, _)| name == parameter).map(|(_, value)| value.as_str())
    }

    pub(super) fn require(&self, parameter: &str) -> Result<&str, String> {
        let value = self.get(parameter).filter(|value| !value.is_empty());
        value.ok_or_else(|| format!("{} needs {parameter}=", self.title))
    }

    /// The name of a set, a surface, a part or an instance.
    pub(super) fn require_name(&self, parameter: &str) -> Result<String, String> {
        match self.require(parameter)? {
            name if name.chars().count() > LONGEST_NAME => {
                Err(format!("the name {} is past the limit of {LONGEST_NAME} characters", quoted(name)))
            }
            name => Ok(name.to_owned()),
        }
    }

    /// Any other parameter might change what the data means.
    pub(super) fn allow_only(&self, allowed: &[&str]) -> Result<(), String> {
        match self.parameters.iter().find(|(name, _)| !name.is_empty() && !allowed.contains(&name.as_str())) {
            Some((name, _)) => {
                Err(format!("the parameter {} of {} is not supported", quoted(name), self.title))
            }
            None => Ok(()),
        }
    }
}
