//! Runs the Rust code in the manual as doctests.

#[doc = include_str!("../../../docs/getting-started.md")]
struct GettingStarted;

#[doc = include_str!("../../../docs/crowds.md")]
struct Crowds;

#[doc = include_str!("../../../docs/hierarchy.md")]
struct Hierarchy;

#[doc = include_str!("../../../docs/clips.md")]
struct Clips;

#[doc = include_str!("../../../docs/clip-tools.md")]
struct ClipTools;

#[doc = include_str!("../../../docs/root-motion.md")]
struct RootMotion;

#[doc = include_str!("../../../docs/conventions.md")]
struct Conventions;

#[doc = include_str!("../../../docs/inverses.md")]
struct Inverses;

#[doc = include_str!("../../../docs/formats.md")]
struct Formats;

#[doc = include_str!("../../../docs/mass.md")]
struct Mass;

#[doc = include_str!("../../../docs/shapes.md")]
struct Shapes;

#[doc = include_str!("../../../docs/joints.md")]
struct Joints;

#[doc = include_str!("../../../docs/ragdolls.md")]
struct Ragdolls;

#[doc = include_str!("../../../docs/physics.md")]
struct Physics;

#[doc = include_str!("../../../docs/ik.md")]
struct Ik;

#[doc = include_str!("../../../docs/feet.md")]
struct Feet;

#[doc = include_str!("../../../docs/springs.md")]
struct Springs;

#[doc = include_str!("../../../docs/scene-library.md")]
struct SceneLibrary;

#[doc = include_str!("../../../docs/timelines.md")]
struct Timelines;

#[doc = include_str!("../../../docs/retargeting.md")]
struct Retargeting;

#[doc = include_str!("../../../docs/character-file.md")]
struct CharacterFile;

#[doc = include_str!("../../../docs/animator.md")]
struct Animator;

#[doc = include_str!("../../../docs/states.md")]
struct States;

#[doc = include_str!("../../../docs/packing.md")]
struct Packing;
