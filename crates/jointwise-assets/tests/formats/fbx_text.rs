//! Text FBX files, written by hand.

use jointwise_assets::Model;

pub const SECOND: i64 = 46_186_158_000;
pub const METRES_Y_UP: &str = r#"P: "UnitScaleFactor", "double", "Number", "",100"#;

pub fn file(settings: &str, objects: &str, connections: &str) -> String {
    let link = |link: &str| match link.split(' ').collect::<Vec<_>>()[..] {
        [child, parent] => format!("  C: \"OO\",{child},{parent}\n"),
        [child, parent, ref property @ ..] => {
            format!("  C: \"OP\",{child},{parent}, \"{}\"\n", property.join(" "))
        }
        _ => unreachable!(),
    };
    let connections: String = connections.split(", ").map(link).collect();
    format!(
        "; FBX 7.4.0 project file\nFBXHeaderExtension: {{\n  FBXVersion: 7400\n}}\n\
         GlobalSettings: {{\nProperties70: {{\n{settings}\n}}\n}}\nObjects: {{\n{objects}}}\nConnections: {{\n{connections}}}\n"
    )
}

pub fn node(id: u32, name: &str, properties: &[(&str, &str)]) -> String {
    object("Model", id, name, "Null", properties)
}

pub fn object(kind: &str, id: u32, name: &str, class: &str, properties: &[(&str, &str)]) -> String {
    let lines = lines(properties);
    format!("{kind}: {id}, \"{kind}::{name}\", \"{class}\" {{\nProperties70: {{\n{lines}}}\n}}\n")
}

pub fn lines(properties: &[(&str, &str)]) -> String {
    let line = |(key, value): &(&str, &str)| format!("P: \"{key}\", \"\", \"\", \"A\",{value}\n");
    properties.iter().map(line).collect()
}

pub fn array(name: &str, numbers: &str) -> String {
    format!("{name}: *{} {{\na: {numbers}\n}}\n", numbers.split(',').count())
}

/// Take 90 with layer 91, and curve node 92 with curve 93: two linear keys.
pub fn take(seconds: [i64; 2], values: [f32; 2]) -> String {
    let ([start, stop], [from, to]) = (seconds.map(|seconds| seconds * SECOND), values);
    format!(
        "AnimationStack: 90, \"AnimStack::Spin\", \"\" {{\nProperties70: {{\n\
         P: \"LocalStart\", \"KTime\", \"Time\", \"\",{start}\nP: \"LocalStop\", \"KTime\", \"Time\", \"\",{stop}\n}}\n}}\n\
         AnimationLayer: 91, \"AnimLayer::\", \"\" {{\n}}\nAnimationCurveNode: 92, \"AnimCurveNode::R\", \"\" {{\n}}\n\
         AnimationCurve: 93, \"AnimCurve::\", \"\" {{\nKeyTime: *2 {{\na: {start},{stop}\n}}\nKeyValueFloat: *2 {{\na: {from},{to}\n}}\n\
         KeyAttrFlags: *1 {{\na: 4\n}}\nKeyAttrDataFloat: *4 {{\na: 0,0,0,0\n}}\nKeyAttrRefCount: *1 {{\na: 2\n}}\n}}\n"
    )
}

pub fn open(text: impl Into<Vec<u8>>) -> Model {
    Model::from_bytes("a.FBX", text).unwrap()
}

pub const QUAD: &str = r#"Geometry: 2, "Geometry::", "Mesh" {
Vertices: *12 { a: 0,0,0,1,0,0,1,1,0,0,1,0 }
PolygonVertexIndex: *4 { a: 0,1,2,-4 }
LayerElementUV: 0 {
MappingInformationType: "ByPolygonVertex"
ReferenceInformationType: "Direct"
UV: *8 { a: 0,0,1,0,1,1,0,1 }
}
}
Material: 3, "Material::paint", "" {
ShadingModel: "lambert"
Properties70: {
P: "DiffuseColor", "Color", "", "A",1,0.5,0
}
}
"#;
