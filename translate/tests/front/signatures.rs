//! What the host learns of a kernel.

use wgcl_translate::image::ImageKind;
use wgcl_translate::signature::{Access, DataType, ParameterKind, Qualifiers, Scalar};

use crate::build;

#[test]
fn parameters_are_reported_as_declared() {
    let source = "typedef struct { char c; float3 v; } Item; struct Pair { int a, b; };
        kernel void k(const global float4 *restrict a, constant Item *b, volatile local unsigned int *c, global void *d,
                      const unsigned char e, struct Pair f, write_only image3d_t g, image2d_t h, sampler_t i) {}";
    let program = build(source).unwrap();
    let parameters = &program.signatures()[0].parameters;
    let names: Vec<String> =
        parameters.iter().map(|parameter| format!("{} {}", parameter.type_name, parameter.name)).collect();
    assert_eq!(
        names.join(", "),
        "float4* a, Item* b, uint* c, void* d, uchar e, struct Pair f, image3d_t g, image2d_t h, sampler_t i"
    );

    let data = |bytes, scalar| DataType { bytes, scalar };
    let kinds = [
        ParameterKind::Buffer { element: data(16, Some(Scalar::F32)), constant: false },
        ParameterKind::Buffer { element: data(32, None), constant: true },
        ParameterKind::Local(data(4, Some(Scalar::U32))),
        ParameterKind::Buffer { element: data(1, None), constant: false },
        ParameterKind::Value(data(1, Some(Scalar::U8))),
        ParameterKind::Value(data(8, None)),
        ParameterKind::Image { kind: ImageKind::D3, access: Access::Write },
        ParameterKind::Image { kind: ImageKind::D2, access: Access::Read },
        ParameterKind::Sampler,
    ];
    assert_eq!(parameters.iter().map(|parameter| parameter.kind).collect::<Vec<_>>(), kinds);

    let plain = Qualifiers::default();
    let constant = Qualifiers { constant: true, ..plain };
    let expected =
        [Qualifiers { restrict: true, ..constant }, constant, Qualifiers { volatile: true, ..plain }, plain, plain];
    assert_eq!(parameters[..5].iter().map(|parameter| parameter.qualifiers).collect::<Vec<_>>(), expected);
}

#[test]
fn attributes_come_from_every_declaration() {
    let source = "__attribute__((reqd_work_group_size(2 * 4, 8, 1))) kernel void k(void);
        kernel void __attribute__((vec_type_hint(float4), unknown)) k(void) {}";
    let program = build(source).unwrap();
    let signature = &program.signatures()[0];
    assert_eq!(signature.required_local_size, Some([8, 8, 1]));
    assert_eq!(signature.attributes, "reqd_work_group_size(8,8,1) vec_type_hint(float4)");
}
