//! The options of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

use std::path::PathBuf;

/// Build options, parsed from the text that OpenCL takes.
///
/// ```
/// let options = wgcl_translate::Options::parse("-D TILE=16 -I 'my headers' -cl-fast-relaxed-math")?;
/// # Ok::<(), wgcl_translate::OptionsError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// `-D` and `-U` in order, each as the directive that it stands for.
    pub(crate) directives: Vec<String>,
    pub(crate) include_directories: Vec<PathBuf>,
    /// The language version as `__OPENCL_C_VERSION__` gives it, if one was asked for.
    pub(crate) standard: Option<u32>,
    pub(crate) single_precision_constants: bool,
    pub(crate) fast_math: bool,
    pub(crate) finite_math: bool,
    pub(crate) unsafe_math: bool,
    pub(crate) mad: bool,
    pub(crate) no_warnings: bool,
    pub(crate) warnings_are_errors: bool,
    /// The source is a member of the built-in library.
    pub(crate) library: bool,
    hide_fp64: bool,
    create_library: bool,
}

/// What is wrong with a string of build options.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OptionsError {
    /// A quotation mark is not closed.
    #[error("the build options have an unclosed quotation mark")]
    Quotation,
    /// No such option exists.
    #[error("unknown build option `{0}`")]
    Unknown(String),
    /// The option needs a value.
    #[error("the build option `{0}` needs a value")]
    MissingValue(String),
    /// `-cl-std` names a version that is not supported.
    #[error("`-cl-std={0}` is not supported: use CL1.0, CL1.1, CL1.2 or CL3.0")]
    Standard(String),
}

/// Options that only permit something, or that tune another vendor's compiler.
const HINTS: [&str; 12] = [
    "-cl-opt-disable",
    "-cl-denorms-are-zero",
    "-cl-no-signed-zeros",
    "-cl-no-signed-zeroes",
    "-cl-strict-aliasing",
    "-cl-kernel-arg-info",
    "-cl-uniform-work-group-size",
    "-cl-no-subgroup-ifp",
    "-enable-link-options",
    "-fno-strict-aliasing",
    "-g",
    "-O",
];
const HINT_PREFIXES: [&str; 9] = ["-W", "-O0", "-O1", "-O2", "-O3", "-O5", "-cl-nv-", "-cl-intel-", "-fno-bin-"];

impl Options {
    /// Parses options separated by spaces, with quotation marks as in a shell.
    pub fn parse(text: &str) -> Result<Self, OptionsError> {
        let mut options = Self::default();
        let mut words = split(text)?.into_iter();
        while let Some(word) = words.next() {
            let Some(flag) = ["-D", "-U", "-I"].into_iter().find(|flag| word.starts_with(flag)) else {
                options.set(word)?;
                continue;
            };
            let value = if word == flag { words.next() } else { Some(word[flag.len()..].to_owned()) };
            let value = value.ok_or_else(|| OptionsError::MissingValue(flag.into()))?;
            match flag {
                "-D" => {
                    let (name, body) = value.split_once('=').unwrap_or((&value, "1"));
                    options.define(name, body);
                }
                "-U" => options.directives.push(format!("#undef {value}")),
                _ => options.include_directories.push(value.into()),
            }
        }
        Ok(options)
    }

    /// Whether `-create-library` was given, so that a link makes a library rather than an executable program.
    pub fn creates_library(&self) -> bool {
        self.create_library
    }

    /// Hides `cl_khr_fp64`: its macros are undefined and unsuffixed constants are `float`, so that a program which
    /// prefers `double` takes its `float` path.
    pub fn without_fp64(self) -> Self {
        Self { hide_fp64: true, single_precision_constants: true, ..self }
    }

    /// The options for a member of the built-in library, which are none of the program's.
    pub(crate) fn for_library() -> Self {
        Self { library: true, ..Self::default() }
    }

    pub(crate) fn hides(&self, extension: &str) -> bool {
        self.hide_fp64 && extension.ends_with("_fp64")
    }

    pub(crate) fn define(&mut self, name: &str, body: &str) {
        self.directives.push(format!("#define {name} {}", body.replace(['\n', '\r'], " ")));
    }

    fn set(&mut self, option: String) -> Result<(), OptionsError> {
        match option.as_str() {
            "-cl-single-precision-constant" => self.single_precision_constants = true,
            "-cl-mad-enable" => self.mad = true,
            "-cl-finite-math-only" => self.finite_math = true,
            "-cl-unsafe-math-optimizations" => (self.unsafe_math, self.mad) = (true, true),
            "-cl-fast-relaxed-math" => {
                (self.fast_math, self.finite_math, self.unsafe_math, self.mad) = (true, true, true, true);
            }
            "-w" => self.no_warnings = true,
            "-Werror" => self.warnings_are_errors = true,
            "-create-library" => self.create_library = true,
            hint if HINTS.contains(&hint) || HINT_PREFIXES.iter().any(|prefix| hint.starts_with(prefix)) => {}
            _ => {
                let Some(version) = option.strip_prefix("-cl-std=") else { return Err(OptionsError::Unknown(option)) };
                let known = [("CL1.0", 100), ("CL1.1", 110), ("CL1.2", 120), ("CL3.0", 300)];
                let known = known.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(version));
                self.standard = Some(known.ok_or_else(|| OptionsError::Standard(version.into()))?.1);
            }
        }
        Ok(())
    }
}

/// Splits at spaces outside quotation marks. Unlike in a shell, a backslash escapes only a quotation mark or a space,
/// since Windows paths are full of them, and `#` starts no comment.
fn split(text: &str) -> Result<Vec<String>, OptionsError> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' if matches!(characters.peek(), Some('"' | '\'' | ' ')) => {
                word.get_or_insert_default().extend(characters.next());
            }
            _ if quote == Some(character) => quote = None,
            // The apostrophes of `-DC='x'` belong to a character constant.
            '\'' if quote.is_none() && word.is_some() && characters.clone().nth(1) == Some('\'') => {
                word.get_or_insert_default().extend([character].into_iter().chain(characters.by_ref().take(2)));
            }
            '"' | '\'' if quote.is_none() => {
                word.get_or_insert_default();
                quote = Some(character);
            }
            _ if quote.is_none() && character.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    if quote.is_some() { Err(OptionsError::Quotation) } else { Ok(words) }
}
