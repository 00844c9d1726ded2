//! Samplers.

use opencl_sys::*;
use wgcl::{Addressing, Filter};

use super::Constants;
use super::context::Context;
use crate::ffi::{Handle, Info, Object, Properties, Result, ensure, failure};

const ADDRESSING: Constants<Addressing> = Constants(&[
    (CL_ADDRESS_NONE, Addressing::None),
    (CL_ADDRESS_CLAMP_TO_EDGE, Addressing::ClampToEdge),
    (CL_ADDRESS_CLAMP, Addressing::Clamp),
    (CL_ADDRESS_REPEAT, Addressing::Repeat),
    (CL_ADDRESS_MIRRORED_REPEAT, Addressing::MirroredRepeat),
]);
const FILTERS: Constants<Filter> =
    Constants(&[(CL_FILTER_NEAREST, Filter::Nearest), (CL_FILTER_LINEAR, Filter::Linear)]);

pub(super) struct Sampler {
    pub runtime: wgcl::Sampler,
    pub context: Handle<Context>,
    properties: Properties<cl_sampler_properties>,
}

impl Object for Sampler {
    const INVALID: cl_int = CL_INVALID_SAMPLER;
    const NAME: &str = "sampler";
}

pub(super) fn create(
    context: Handle<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<Handle<Sampler>> {
    let runtime = parse(normalized.into(), addressing.into(), filter.into())?;
    Ok(Handle::new(Sampler { runtime, context, properties: Properties::default() }))
}

pub(super) fn create_with_properties(
    context: Handle<Context>,
    properties: Properties<cl_sampler_properties>,
) -> Result<Handle<Sampler>> {
    let keys = [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];
    let [normalized, addressing, filter] = properties.read(keys.map(Into::into), CL_INVALID_VALUE)?;
    let runtime = parse(
        normalized.unwrap_or(CL_TRUE.into()),
        addressing.unwrap_or(CL_ADDRESS_CLAMP.into()),
        filter.unwrap_or(CL_FILTER_NEAREST.into()),
    )?;
    Ok(Handle::new(Sampler { runtime, context, properties }))
}

fn parse(normalized: u64, addressing: u64, filter: u64) -> Result<wgcl::Sampler> {
    let (Some(addressing), Some(filter)) = (ADDRESSING.meaning(addressing), FILTERS.meaning(filter)) else {
        return Err(failure!(
            CL_INVALID_VALUE,
            "{addressing:#x} and {filter:#x} are not an addressing and a filter mode"
        ));
    };
    ensure!(normalized <= 1, CL_INVALID_VALUE, "whether coordinates are normalized is CL_TRUE or CL_FALSE");
    let repeats = matches!(addressing, Addressing::Repeat | Addressing::MirroredRepeat);
    ensure!(normalized == 1 || !repeats, CL_INVALID_VALUE, "repeating an image needs normalized coordinates");
    Ok(wgcl::Sampler { normalized: normalized == 1, addressing, filter })
}

pub(super) fn info(sampler: Handle<Sampler>, name: cl_sampler_info) -> Result<Info> {
    Ok(match name {
        CL_SAMPLER_REFERENCE_COUNT => Info::of::<cl_uint>(sampler.references()),
        CL_SAMPLER_CONTEXT => Info::handle(&sampler.context),
        CL_SAMPLER_NORMALIZED_COORDS => Info::flag(sampler.runtime.normalized),
        CL_SAMPLER_ADDRESSING_MODE => Info::of::<cl_addressing_mode>(ADDRESSING.constant(sampler.runtime.addressing)),
        CL_SAMPLER_FILTER_MODE => Info::of::<cl_filter_mode>(FILTERS.constant(sampler.runtime.filter)),
        CL_SAMPLER_PROPERTIES => sampler.properties.info(),
        _ => return Err(Info::unknown(name)),
    })
}
