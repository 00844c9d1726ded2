//! Turns the templates in `shaders/blas` into WGSL. A template sees its key's fields, and `device`.

use std::fmt::Debug;
use std::hash::Hash;
use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value, context};
use serde::Serialize;

use super::BlasError;
use super::machine::{has_long_words, is_for_cpu};
use crate::Result;
use crate::runtime::Shader;
use crate::translate::{Capabilities, prelude};

macro_rules! templates {
    ($($name:literal,)*) => {
        &[$(($name, include_str!(concat!("../../shaders/blas/", $name)))),*]
    };
}

const TEMPLATES: &[(&str, &str)] = templates![
    "arithmetic/complex.wgsl",
    "arithmetic/double.wgsl",
    "arithmetic/native.wgsl",
    "arithmetic/real.wgsl",
    "arithmetic/single.wgsl",
    "common.wgsl",
    "elements/c32.wgsl",
    "elements/c64.wgsl",
    "elements/f16.wgsl",
    "elements/f32.wgsl",
    "elements/f64.wgsl",
    "level1/map.wgsl",
    "level1/reduce.wgsl",
    "level1/rotg.wgsl",
    "level1/rotmg.wgsl",
    "level2/product.wgsl",
    "level2/solve.wgsl",
    "level2/symmetric.wgsl",
    "level2/update.wgsl",
    "level3/cooperative.wgsl",
    "level3/epilogue.wgsl",
    "level3/fma.wgsl",
    "level3/gather.wgsl",
    "level3/guard.wgsl",
    "level3/product.wgsl",
    "level3/realign.wgsl",
    "level3/slot.wgsl",
    "level3/solve.wgsl",
    "level3/split.wgsl",
    "level3/step.wgsl",
    "operand.wgsl",
    "patch.wgsl",
];

/// Parses each template when it is first needed.
static ENVIRONMENT: LazyLock<Result<Environment<'static>, minijinja::Error>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    let mut syntax = SyntaxConfig::builder();
    environment.set_syntax(syntax.trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build()?);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_loader(|name| Ok(TEMPLATES.iter().find(|(known, _)| *known == name).map(|(_, text)| *text)));
    Ok(environment)
});

/// A shader's key that is all that its template needs to see.
pub(crate) trait Template: Serialize + Clone + Debug + Eq + Hash + Send + Sync + 'static {
    /// The template, within `shaders/blas`.
    const PATH: &str;
}

impl<T: Template> Shader for T {
    fn source(&self, capabilities: &Capabilities) -> Result<String> {
        render(T::PATH, self, capabilities)
    }
}

/// The WGSL of the template `name` for a key that has at least the field `element`.
pub(crate) fn render(name: &'static str, key: &impl Serialize, capabilities: &Capabilities) -> Result<String> {
    let device = context! {
        f16 => capabilities.f16,
        f64 => capabilities.f64,
        long_words => has_long_words(capabilities),
        subgroups => capabilities.subgroup_sizes.is_some(),
    };
    let fault = |error: &minijinja::Error| BlasError::Template { name, message: format!("{error:#}") };
    let template = ENVIRONMENT.as_ref().map_err(fault)?.get_template(name).map_err(|error| fault(&error))?;
    let wgsl = template.render(context! { device, ..Value::from(Serde(key)) }).map_err(|error| fault(&error))?;
    let definitions = prelude::definitions_for(&wgsl);
    Ok(if is_for_cpu(capabilities) { with_own_arguments(&wgsl) } else { wgsl } + &definitions)
}

/// Has a shader copy its arguments as it starts. A CPU's driver would fetch and check each again at every use.
fn with_own_arguments(wgsl: &str) -> String {
    let wgsl = wgsl.replace("args.", "own_args.");
    let (before, main) = wgsl.split_once("fn main(").expect("every template has a main");
    format!("{before}fn main({}var<private> own_args: Arguments;\n", main.replacen('{', "{\n    own_args = args;", 1))
}
