//! Finding a character's skeleton and skin among its entities, and fitting a ragdoll to them.

use bevy_animation::AnimationTargetId;
use bevy_asset::{AssetId, Assets};
use bevy_ecs::entity::{EntityHashMap, EntityHashSet};
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bevy_mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy_mesh::{Mesh, Mesh3d, VertexAttributeValues as Values};
use jointwise::glam::{Affine3A, Mat4, Vec3};
use jointwise::physics::{self, ragdoll::Fit};
use jointwise::{Limit, NodeId, Rig};

use super::Ragdoll;
use crate::crowd::{CrowdJoint, Socket};
use crate::hierarchy::Hierarchy;
use crate::{JointLimit, Reason};

type IsJoint = Or<(With<AnimationTargetId>, With<CrowdJoint>, With<JointLimit>)>;

/// It sees disabled entities, so that disabling a mesh or a limb does not change the fit.
#[derive(SystemParam)]
pub(super) struct SkeletonQuery<'w, 's> {
    children: Query<'w, 's, &'static Children, Allow<Disabled>>,
    characters: Query<'w, 's, (), (With<Ragdoll>, Allow<Disabled>)>,
    skins: Query<'w, 's, (&'static SkinnedMesh, &'static Mesh3d), Allow<Disabled>>,
    unskinned: Query<'w, 's, (), (IsJoint, Without<Socket>, Allow<Disabled>)>,
    limits: Query<'w, 's, &'static JointLimit, Allow<Disabled>>,
    meshes: Option<Res<'w, Assets<Mesh>>>,
    binds: Option<Res<'w, Assets<SkinnedMeshInverseBindposes>>>,
}

/// The joints under a character's entity and all that lies between, parents first.
pub(super) struct Skeleton {
    /// Each with its parent.
    pub entities: Vec<[Entity; 2]>,
    pub key: FitKey,
    skins: Vec<Entity>,
}

/// Characters with equal keys share a fit.
#[derive(PartialEq, Clone)]
pub(super) struct FitKey {
    bones: Vec<Bone>,
    meshes: Vec<AssetId<Mesh>>,
    /// As bits, so that a NaN equals itself and is refused only once.
    pub mass: u32,
}

#[derive(PartialEq, Clone)]
struct Bone {
    parent: Option<usize>,
    rest: jointwise::Transform,
    is_joint: bool,
    limit: Option<Limit>,
}

pub(super) struct Fitted {
    pub key: FitKey,
    pub rig: Rig,
    /// In the order of the skeleton's entities, which is also that of `NodeId::index`.
    pub nodes: Vec<NodeId>,
    pub ragdoll: physics::Ragdoll,
}

impl SkeletonQuery<'_, '_> {
    /// `None` until there are joints under `character`.
    pub fn skeleton(
        &self,
        hierarchy: &Hierarchy,
        character: Entity,
        mass: f32,
    ) -> Option<Skeleton> {
        let tree = self.descendants(character);
        let descendants = || tree.iter().map(|&[entity, _]| entity);
        let skins = Vec::from_iter(descendants().filter(|&it| self.skins.contains(it)));
        let mut joints = EntityHashSet::new();
        self.skins.iter_many(&skins).for_each(|(skin, _)| joints.extend(&skin.joints));
        if skins.is_empty() {
            joints.extend(descendants().filter(|&it| self.unskinned.contains(it)));
        }
        let mut kept = joints.clone();
        for &[entity, parent] in tree.iter().rev() {
            if kept.contains(&entity) {
                kept.insert(parent);
            }
        }
        let entities = Vec::from_iter(tree.into_iter().filter(|[it, _]| kept.contains(it)));
        let places = places(&entities);
        let bone = |&[entity, parent]: &[Entity; 2]| Bone {
            parent: places.get(&parent).copied(),
            rest: hierarchy.rest(entity).or(hierarchy.basis(entity).ok()).unwrap_or_default(),
            is_joint: joints.contains(&entity),
            limit: self.limits.get(entity).ok().map(|limit| limit.0),
        };
        let meshes = self.skins.iter_many(&skins).map(|(_, mesh)| mesh.id()).collect();
        let key =
            FitKey { bones: entities.iter().map(bone).collect(), meshes, mass: mass.to_bits() };
        (!entities.is_empty()).then_some(Skeleton { entities, key, skins })
    }

    /// Each with its parent. A character inside another is left to itself.
    fn descendants(&self, character: Entity) -> Vec<[Entity; 2]> {
        let children = |parent| {
            let children = self.children.get(parent).into_iter().flatten().rev();
            children.filter(|&&it| !self.characters.contains(it)).map(move |&it| [it, parent])
        };
        let (mut tree, mut pending) = (Vec::new(), Vec::from_iter(children(character)));
        while let Some(pair) = pending.pop() {
            pending.extend(children(pair[0]));
            tree.push(pair);
        }
        tree
    }

    pub fn fit(&self, hierarchy: &Hierarchy, skeleton: &Skeleton) -> Result<Fitted, Reason> {
        let Skeleton { entities, key, skins } = skeleton;
        let (mut rig, mut nodes) = (Rig::new(), Vec::new());
        for (bone, &[entity, _]) in key.bones.iter().zip(entities) {
            let parent = bone.parent.map(|parent| nodes[parent]);
            nodes.push(rig.add(&hierarchy.name(entity), parent, bone.rest)?);
        }
        let mut fit = physics::Ragdoll::fit(&rig).with_mass(f32::from_bits(key.mass));
        for (bone, &node) in key.bones.iter().zip(&nodes) {
            if bone.is_joint {
                fit = fit.with_joints(&[node]);
            }
            if let Some(limit) = bone.limit {
                fit = fit.with_limit(node, limit);
            }
        }
        let places = places(entities);
        for (skin, mesh) in self.skins.iter_many(skins) {
            let joints = skin.joints.iter().map(|it| places.get(it).map(|&place| nodes[place]));
            fit = self.add_skin(fit, skin, mesh, &Vec::from_iter(joints))?;
        }
        let ragdoll = fit.build()?;
        Ok(Fitted { key: key.clone(), rig, nodes, ragdoll })
    }

    /// Adds nothing for a mesh whose vertices are only on the GPU, or for a joint that is gone.
    fn add_skin<'a>(
        &self,
        fit: Fit<'a>,
        skin: &SkinnedMesh,
        mesh: &Mesh3d,
        joints: &[Option<NodeId>],
    ) -> Result<Fit<'a>, Reason> {
        let mesh = self.meshes.as_ref().and_then(|meshes| meshes.get(mesh));
        let attribute = |id| mesh?.try_attribute(id).ok();
        let (
            Some(Values::Float32x3(positions)),
            Some(Values::Uint16x4(influences)),
            Some(Values::Float32x4(weights)),
            Some(binds),
            Some(&substitute),
        ) = (
            attribute(Mesh::ATTRIBUTE_POSITION),
            attribute(Mesh::ATTRIBUTE_JOINT_INDEX),
            attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT),
            self.binds.as_ref().and_then(|binds| binds.get(&skin.inverse_bindposes)),
            joints.iter().flatten().next(),
        )
        else {
            return Ok(fit);
        };
        let is_gone = |joint: u16| joints.get(usize::from(joint)) == Some(&None);
        let weights = weights.iter().zip(influences).map(|(weights, influences)| {
            std::array::from_fn(|i| if is_gone(influences[i]) { 0.0 } else { weights[i] })
        });
        let binds = binds.iter().map(|bind| Mat4::from_cols_array(&bind.to_cols_array()));
        Ok(fit.with_skin(
            &Vec::from_iter(joints.iter().map(|joint| joint.unwrap_or(substitute))),
            &Vec::from_iter(binds.map(Affine3A::from_mat4)),
            &Vec::from_iter(positions.iter().copied().map(Vec3::from)),
            influences,
            &Vec::from_iter(weights),
        )?)
    }
}

fn places(entities: &[[Entity; 2]]) -> EntityHashMap<usize> {
    entities.iter().enumerate().map(|(place, &[entity, _])| (entity, place)).collect()
}
