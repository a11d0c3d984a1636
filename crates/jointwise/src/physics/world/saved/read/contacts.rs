//! Reading and checking stored manifolds, and the pair cache.

use glam::Vec3;

use super::{Checked, FARTHEST, damaged, form, is_bounded, is_within, require, responses};
use crate::Error;
use crate::physics::checks::LARGEST;
use crate::physics::state::{Manifold, Point, State};

/// The manifold that comes after those of `state`.
pub(super) fn manifold(state: &State, stored: &form::Manifold) -> Checked<Manifold> {
    let form::Manifold { bodies, normal, size, radii, friction, restitution, .. } = *stored;
    let form::Manifold { touching, is_spare, .. } = *stored;
    let sorted = |[a, b]: [u32; 2]| [a.min(b), a.max(b)];
    let in_order = state.manifolds.last().is_none_or(|last| sorted(last.bodies) <= sorted(bodies));
    let collide = bodies[0] != bodies[1] && bodies.into_iter().all(|body| state.collides(body));
    require(in_order && collide, "bodies")?;
    require(normal.is_normalized(), "normal")?;
    let radii_are_sound = radii.into_iter().all(|radius| is_within(radius, 0.0, FARTHEST));
    require(radii_are_sound && size > 0.0 && size <= FARTHEST, "sizes")?;
    require(is_within(friction, 0.0, LARGEST) && is_within(restitution, 0.0, 1.0), "material")?;
    require((1..=4).contains(&stored.points.len()), "count of points")?;

    let (mut points, (linear, _)) = ([Point::default(); 4], responses(state, bodies));
    for (point, stored) in points.iter_mut().zip(&stored.points) {
        let form::Point { first_core, force, second_core, total_impulse, friction, separation } =
            *stored;
        let numbers = Vec3::new(force * linear, total_impulse * linear, separation);
        let vectors = [first_core, second_core, friction * linear, numbers];
        require(vectors.into_iter().all(is_bounded), "points")?;
        *point = Point { first_core, force, second_core, total_impulse, friction, separation };
    }
    let count = stored.points.len() as u32;
    Ok(Manifold {
        normal,
        size,
        radii,
        friction,
        restitution,
        bodies,
        count,
        rolling: Vec3::ZERO,
        growth: 0.0,
        touching,
        is_spare,
        points,
    })
}

pub(super) fn read_rolling(state: &mut State, torques: &[Vec3]) -> Result<(), Error> {
    if torques.len() != state.manifolds.len() {
        return Err(damaged("its list of rolling torques"));
    }
    for (index, &torque) in torques.iter().enumerate() {
        let (_, angular) = responses(state, state.manifolds[index].bodies);
        if !is_bounded(torque * angular) {
            return Err(damaged(format!("manifold {index}: rolling torque")));
        }
        state.manifolds[index].rolling = torque;
    }
    Ok(())
}

#[cfg(feature = "contacts")]
pub(super) fn read_pair_cache(state: &mut State, world: &form::World) -> Result<(), Error> {
    use crate::physics::state::{Pair, Proxy};

    for (index, (_, stored)) in world.bodies.slots.iter().enumerate() {
        let Some(stored) = stored else { continue };
        let proxy = proxy(state, index, stored.proxy.as_ref());
        if let Some(proxy) = proxy.map_err(|part| damaged(format!("body {index}: {part}")))? {
            state.pair_cache.proxies.resize(index, Proxy::default());
            state.pair_cache.proxies.push(proxy);
        }
    }
    for (index, &form::Pair { bodies, clearance, travel }) in world.pairs.iter().enumerate() {
        let is_sound = bodies[0] < bodies[1]
            && bodies.into_iter().all(|body| state.collides(body))
            && state.pair_cache.pairs.last().is_none_or(|last| last.bodies < bodies)
            && !clearance.is_nan()
            && travel >= 0.0;
        if !is_sound {
            return Err(damaged(format!("broad-phase pair {index}")));
        }
        state.pair_cache.pairs.push(Pair { bodies, clearance, travel });
    }
    state.pair_cache.touching.clone_from(&world.touching);
    Ok(())
}

/// The body's proxy, if it collides.
#[cfg(feature = "contacts")]
fn proxy(
    state: &State,
    body: usize,
    stored: Option<&form::Proxy>,
) -> Checked<Option<crate::physics::state::Proxy>> {
    use crate::physics::collision::Collider;
    use crate::physics::state::{Bounds, Proxy};

    let record = &state.bodies[body];
    let collider = Collider::new(record, record.kind).map_err(|error| error.to_string())?;
    let Some(collider) = collider.filter(|_| state.is_enabled(body)) else { return Ok(None) };
    let Some(&form::Proxy { low, high, travel, moved, changed }) = stored else {
        let bounds = collider.bounds_at(&state.motions[body]);
        return Ok(Some(Proxy { bounds, travel: f32::MAX, moved: true, changed: true }));
    };
    let is_sound = is_bounded(low) && is_bounded(high) && low.cmple(high).all() && travel >= 0.0;
    require(is_sound, "fat bounds")?;
    Ok(Some(Proxy {
        bounds: Bounds { low: low.into(), high: high.into() },
        travel,
        moved,
        changed,
    }))
}

#[cfg(not(feature = "contacts"))]
pub(super) fn read_pair_cache(_: &mut State, world: &form::World) -> Result<(), Error> {
    if world.manifolds.is_empty() {
        return Ok(());
    }
    Err(Error::invalid(
        "the saved world",
        "has bodies in contact, and needs the `contacts` feature",
    ))
}
