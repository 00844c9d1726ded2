//! Types and lowers the image functions. The work is done by `library/image.cl`, which knows one kind of image.

use super::Call;
use super::overload::{Instance, check_arity};
use crate::image::ImageKind;
use crate::ir::{self, ImageProperty, Op, Value};
use crate::signature::Scalar;
use crate::types::{Space, Type};

/// What an image function does.
#[derive(Clone, Copy, Debug)]
pub(super) enum Function {
    /// Gives a colour with lanes of this type.
    Read(Scalar),
    Write(Scalar),
    Property(ImageProperty),
    Dimensions,
    ArraySize,
    /// Gives the library a pointer to the first pixel.
    Pixels,
}

/// How many of an image's coordinates are places in it, and whether one more follows for the layer.
fn axes(kind: ImageKind) -> (u8, bool) {
    match kind {
        ImageKind::D1 | ImageKind::D1Buffer => (1, false),
        ImageKind::D1Array => (1, true),
        ImageKind::D2 => (2, false),
        ImageKind::D2Array => (2, true),
        ImageKind::D3 => (3, false),
    }
}

impl Function {
    pub fn named(name: &str) -> Option<Self> {
        let lane = |suffix| match suffix {
            "f" => Some(Scalar::F32),
            "h" => Some(Scalar::F16),
            "i" => Some(Scalar::I32),
            "ui" => Some(Scalar::U32),
            _ => None,
        };
        Some(match name.split_once("_image")? {
            ("read", suffix) => Self::Read(lane(suffix)?),
            ("write", suffix) => Self::Write(lane(suffix)?),
            ("get", "_width") => Self::Property(ImageProperty::Width),
            ("get", "_height") => Self::Property(ImageProperty::Height),
            ("get", "_depth") => Self::Property(ImageProperty::Depth),
            ("get", "_channel_order") => Self::Property(ImageProperty::ChannelOrder),
            ("get", "_channel_data_type") => Self::Property(ImageProperty::ChannelType),
            ("get", "_dim") => Self::Dimensions,
            ("get", "_array_size") => Self::ArraySize,
            ("_", "_row_pitch") => Self::Property(ImageProperty::RowPitch),
            ("_", "_slice_pitch") => Self::Property(ImageProperty::SlicePitch),
            ("_", "_pixels") => Self::Pixels,
            _ => return None,
        })
    }

    /// The overload for `arguments`. Its shape is that of the coordinates.
    pub fn instance(self, arguments: &[Type]) -> Result<Instance, String> {
        let Some(image @ &Type::Image(kind, access)) = arguments.first() else {
            return Err("its first argument must be an image".to_owned());
        };
        let (axes, layered) = axes(kind);
        let mut shape = (Scalar::I32, (axes + u8::from(layered)).next_power_of_two());
        let mut parameters = vec![image.clone()];
        let result = match self {
            Self::Read(_) if !access.reads() => return Err("the image is write_only".to_owned()),
            Self::Write(_) if !access.writes() => return Err("the image is read_only".to_owned()),
            Self::Read(lane) => {
                check_arity((2, 3), arguments)?;
                if arguments.len() == 3 && kind != ImageKind::D1Buffer {
                    parameters.push(Type::Sampler);
                    shape.0 = if arguments[2].shape().is_some_and(|s| s.0.is_float()) { Scalar::F32 } else { shape.0 };
                }
                parameters.push(Type::numeric(shape.0, shape.1));
                Type::Vector(lane, 4)
            }
            Self::Write(lane) => {
                parameters.extend([Type::numeric(shape.0, shape.1), Type::Vector(lane, 4)]);
                Type::Void
            }
            Self::Property(ImageProperty::Height) | Self::Dimensions if axes < 2 => {
                return Err("the image has one dimension".to_owned());
            }
            Self::Property(ImageProperty::Depth) if axes < 3 => return Err("it takes an image3d_t".to_owned()),
            Self::ArraySize if !layered => return Err("it takes an image array".to_owned()),
            Self::Property(_) => Type::INT,
            Self::Dimensions => Type::Vector(Scalar::I32, axes.next_power_of_two()),
            Self::ArraySize => Type::SIZE,
            Self::Pixels => Type::Scalar(Scalar::U8).pointer_in(Space::Global),
        };
        let fits = |(argument, parameter): (&Type, &Type)| argument == parameter || argument.is_arithmetic();
        if arguments.len() != parameters.len() || !arguments.iter().zip(&parameters).all(fits) {
            let spelled: Vec<String> = parameters.iter().map(Type::to_string).collect();
            return Err(format!("it takes ({})", spelled.join(", ")));
        }
        Ok(Instance { parameters, result, shape })
    }
}

impl Call<'_> {
    pub(super) fn image(&mut self, function: Function) -> Vec<Value> {
        let Type::Image(kind, _) = self.overload.parameters[0] else { unreachable!("the first parameter is an image") };
        let image = self.arguments[0][0];
        let mut property = |property| self.builder.op(Op::Image(property), &[image]);
        match function {
            Function::Pixels => vec![image],
            Function::Property(name) => vec![property(name)],
            Function::Dimensions => {
                let mut sizes = vec![property(ImageProperty::Width), property(ImageProperty::Height)];
                if kind == ImageKind::D3 {
                    sizes.extend([property(ImageProperty::Depth), self.builder.word(0)]);
                }
                sizes
            }
            Function::ArraySize => {
                let layers = property(ImageProperty::Depth);
                vec![self.builder.resize(layers, ir::Type::I64, false)]
            }
            Function::Read(lane) => {
                // No sampler is the same as one with no flags: unnormalized, nearest and no addressing.
                let sampler = if self.arguments.len() == 3 { self.arguments[1][0] } else { self.builder.word(0) };
                let mut operands = vec![image, sampler, self.builder.word(axes(kind).0.into())];
                operands.extend(self.coordinates(kind, self.arguments[self.arguments.len() - 1]));
                let name = if self.scalar.is_float() { "sample_image" } else { "read_pixel" };
                let words = self.routine(name, &[Type::UINT], &operands, &[ir::Type::I32; 4]);
                let working = super::number::working_type(lane);
                let colour = self.builder.reinterpret(&words, working.into());
                colour.into_iter().map(|value| self.builder.convert(value, working, lane)).collect()
            }
            Function::Write(lane) => {
                let working = super::number::working_type(lane);
                let colour: Vec<_> =
                    self.arguments[2].iter().map(|&v| self.builder.convert(v, lane, working)).collect();
                let mut operands = vec![image];
                operands.extend(self.coordinates(kind, self.arguments[1]));
                operands.extend(self.builder.reinterpret(&colour, ir::Type::I32));
                self.routine("write_pixel", &[Type::UINT], &operands, &[]).into_vec()
            }
        }
    }

    /// x, y and z, where the layer of any array is z.
    fn coordinates(&mut self, kind: ImageKind, given: &[Value]) -> [Value; 3] {
        let zero = self.builder.constant(self.scalar.into(), 0);
        match kind {
            ImageKind::D1Array => [given[0], zero, given[1]],
            _ => [0, 1, 2].map(|axis| given.get(axis).copied().unwrap_or(zero)),
        }
    }
}
