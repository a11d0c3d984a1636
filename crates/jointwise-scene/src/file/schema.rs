//! The JSON Schemas of the scene file and the character file, from their types.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::SceneFile;
use crate::character::CharacterTables;

/// One JSON Schema (draft 7) for scene files and character files. A character file is one whose
/// `model` is a string.
pub fn schema() -> String {
    let (mut scene, mut character) = (of_scene(), of_character());
    let mut definitions = take_definitions(&mut scene, "");
    definitions.extend(take_definitions(&mut character, "Character"));
    // Editors complete keys from here, before the file shows which kind it is.
    let mut keys = scene["properties"].clone();
    for (key, other) in character["properties"].as_object().into_iter().flatten() {
        keys[key] = match keys[key].take() {
            own if own.is_null() || own == *other => other.clone(),
            own => json!({"anyOf": [own, other]}),
        };
    }
    let schema = json!({
        "$schema": SchemaSettings::draft07().meta_schema,
        "title": "Jointwise scene or character",
        "type": "object",
        "properties": keys,
        "additionalProperties": false,
        "if": {"properties": {"model": {"type": "string"}}, "required": ["model"]},
        "then": character,
        "else": scene,
        "definitions": definitions,
    });
    format!("{schema:#}")
}

/// The JSON Schema (draft 7) of the scene file alone.
pub fn scene_schema() -> String {
    format!("{:#}", of_scene())
}

/// The JSON Schema (draft 7) of the character file alone.
pub fn character_schema() -> String {
    format!("{:#}", of_character())
}

/// Makes `schema` a part of another, in which its definitions go by names with `prefix`.
fn take_definitions(schema: &mut Value, prefix: &str) -> Map<String, Value> {
    let renamed = schema.to_string().replace("#/definitions/", &format!("#/definitions/{prefix}"));
    let mut parts: Map<_, _> = serde_json::from_str(&renamed).expect("only names have changed");
    parts.remove("$schema");
    let Some(Value::Object(definitions)) = parts.remove("definitions") else { return Map::new() };
    *schema = parts.into();
    definitions.into_iter().map(|(name, part)| (format!("{prefix}{name}"), part)).collect()
}

fn of_scene() -> Value {
    let mut schema = generate::<SceneFile>();
    remove_ik_keys(&mut schema, &["name"]);
    schema
}

fn of_character() -> Value {
    let mut schema = generate::<CharacterTables>();
    remove_ik_keys(&mut schema, &["start", "end", "fade", "ground", "twist"]);
    let own_node = |what| json!({"description": what, "type": "string"});
    let definitions = &mut schema["definitions"];
    definitions["Goal"]["properties"]["target"] = own_node("One of the character's own nodes.");
    let ik = &mut definitions["Ik"]["properties"];
    ik["target"] = own_node("One of the character's own nodes. Default: the game sets the goal.");
    ik["pole"] = own_node("A node that the bend points to; for `aim`, what is up.");
    ik["weight"]["description"] = "A number from 0 to 1, a parameter or a curve. Default 1.".into();
    schema
}

/// Both files read `[[ik]]` into one type, and each refuses the keys that only the other has.
fn remove_ik_keys(schema: &mut Value, keys: &[&str]) {
    if let Some(properties) = schema["definitions"]["Ik"]["properties"].as_object_mut() {
        properties.retain(|key, _| !keys.contains(&key.as_str()));
    }
}

fn generate<File: JsonSchema>() -> Value {
    // Draft 7 is the newest that editors' TOML support reads, and TOML has no null.
    let settings = SchemaSettings::draft07();
    let settings = settings.with_transform(schemars::transform::RecursiveTransform(without_null));
    settings.into_generator().into_root_schema_for::<File>().to_value()
}

fn without_null(schema: &mut schemars::Schema) {
    for key in ["type", "enum", "anyOf"] {
        let Some(choices) = schema.get_mut(key).and_then(|list| list.as_array_mut()) else {
            continue;
        };
        choices.retain(|choice| !choice.is_null() && choice != "null" && choice["type"] != "null");
        if let ("type", [only]) = (key, choices.as_slice()) {
            let only = only.clone();
            schema.insert(key.into(), only);
        }
    }
}
