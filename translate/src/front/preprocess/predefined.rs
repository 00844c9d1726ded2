//! The macros that exist before the source is read: the language's, the device's and the build options'.

use crate::{Capabilities, Options, Source, extensions, opencl_c_features};

/// The files to read before the source, in order.
pub fn sources(options: &Options, capabilities: &Capabilities) -> [Source; 3] {
    let version = options.standard.unwrap_or(120);
    let mut flags = extensions(capabilities);
    if version >= 300 {
        flags.extend(opencl_c_features(capabilities));
    }
    flags.retain(|name| !options.hides(name));
    let conditional = [
        ("__FAST_RELAXED_MATH__", options.fast_math),
        ("FP_FAST_FMAF", capabilities.fused_multiply_add),
        ("FP_FAST_FMA", capabilities.fused_multiply_add && capabilities.f64),
        ("__WGCL_NATIVE_F64__", options.library && capabilities.f64),
        ("__WGCL_NATIVE_I64__", options.library && capabilities.i64),
        ("__WGCL_FUSED_FMA__", options.library && capabilities.fused_multiply_add),
    ];
    flags.extend(conditional.into_iter().filter_map(|(name, holds)| holds.then_some(name)));
    let mut device: String = flags.iter().map(|name| format!("#define {name} 1\n")).collect();
    device += &format!("#define __OPENCL_C_VERSION__ {version}\n");
    if version >= 300 {
        device += include_str!("predefined_3.h");
    }
    [
        Source::new("<built-in>", include_str!("predefined.h")),
        Source::new("<device>", device),
        // The blank line keeps a backslash at the end of one option from joining it to the next.
        Source::new("<options>", options.directives.join("\n\n")),
    ]
}
