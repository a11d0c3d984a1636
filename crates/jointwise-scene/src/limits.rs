//! The stated limits. Input beyond one is refused before any work is done on it.

use jointwise_assets::limits::{FILE_BYTES, NODE_FRAMES, NODES};

use jointwise_assets::plumbing::check_room;

use crate::file::SceneFile;
use crate::files::Files;
use crate::problem::{Locate, Problem, Result, Span};

/// Beyond this, glTF's 32-bit times cannot tell one frame from the next.
const FRAMES: u64 = 1 << 23;

const SHRINK: &str = "shorten the time, or lower `fps` or `count`";

/// The most bytes in a scene file.
const SCENE_BYTES: u64 = 128 << 20;

/// Why a scene file of this `size` is not read.
pub fn scene_refusal(size: u64) -> Option<String> {
    (size > SCENE_BYTES)
        .then(|| format!("the scene file holds {size} bytes, more than the limit of 128 MiB"))
}

/// The parser's tokens and tree take far more than their text.
pub fn check_scene_text(text: &str) -> Result<()> {
    const PER_TOKEN: u64 = 170;
    if let Some(refusal) = scene_refusal(text.len() as u64) {
        return Err(Problem::limit(refusal));
    }
    let tokens = text.bytes().filter(|byte| b"\n,=[{.".contains(byte)).count() as u64;
    Ok(check_room("reading the scene", PER_TOKEN * tokens)?)
}

pub fn check_nodes(nodes: usize) -> Result<()> {
    if nodes > NODES {
        return Err(Problem::limit("the scene passes the limit of 1,000,000 nodes")
            .help("every copy in a crowd counts, with all its nodes"));
    }
    Ok(())
}

/// For the triangles that become one shape, or are weighed as one solid.
pub fn check_triangles(triangles: usize) -> Result<()> {
    const PER_TRIANGLE: u64 = 450;
    if triangles > 20_000_000 {
        return Err(Problem::limit(format!(
            "{triangles} triangles in one solid pass the limit of 20,000,000"
        )));
    }
    Ok(check_room(&format!("a solid of {triangles} triangles"), PER_TRIANGLE * triangles as u64)?)
}

/// For tables that hold something for every copy that they name. `what` is in the plural.
pub fn check_copies(what: &str, count: usize, bytes_each: u64) -> Result<()> {
    let what = format!("keeping {count} {what}");
    check_room(&what, bytes_each * count as u64)
        .map_err(|error| Problem::from(error).help("a table counts once for each copy in a crowd"))
}

/// The world, its contacts, and the copy of it that shows a time between two steps.
pub fn check_bodies(bodies: usize, ragdoll_parts: usize) -> Result<()> {
    const PER_BODY: u64 = 6_000;
    const PER_PART: u64 = 16_000;
    let bytes = PER_BODY * bodies as u64 + PER_PART * ragdoll_parts as u64;
    Ok(check_room(&format!("a world of {} bodies", bodies + ragdoll_parts), bytes)?)
}

/// For `steps` of characters in all, of which one runs for `seconds` of its own.
pub fn check_character_steps(steps: f64, seconds: f64) -> Result<()> {
    let problem = if seconds > 100_000.0 {
        format!("{seconds:e} s of a character pass the limit of 100,000 s")
    } else if steps > 2e8 {
        format!("{steps:.1e} steps of characters pass the limit of 200,000,000")
    } else {
        return Ok(());
    };
    Err(Problem::limit(problem)
        .help("each copy takes 120 steps a second: shorten the time, or lower `count` or `speed`"))
}

/// For the colliders that the springs of one model list, so far as `span`.
pub fn check_spring_pairs(pairs: usize, span: Span) -> Result<()> {
    if pairs > jointwise::spring::Springs::MAX_PAIRS {
        let problem = "the springs pass the limit of 1,000,000 pairs of a bone and a collider";
        return Err(Problem::limit(problem)).at(span);
    }
    Ok(())
}

/// For `seconds` of springs, in each of whose `steps` all `nodes` are posed, and `pairs` of a bone and
/// a collider tested.
pub fn check_spring_steps(seconds: f64, steps: f64, nodes: usize, pairs: usize) -> Result<()> {
    let problem = if seconds > 100_000.0 {
        format!("{seconds:e} s of springs pass the limit of 100,000 s")
    } else if steps * nodes as f64 > 5e8 {
        format!(
            "{nodes} nodes for {seconds:e} s pass the limit of 500,000,000 node-steps of springs"
        )
    } else if steps * pairs as f64 > 2e10 {
        format!(
            "{pairs} pairs of a bone and a collider for {seconds:e} s pass the limit of 2e10 tests"
        )
    } else {
        return Ok(());
    };
    Err(Problem::limit(problem).help(
        "a scene with springs is posed 120 times a second: shorten the time, or lower `count`",
    ))
}

/// For how far into its first states a character starts.
pub fn check_head_start(seconds: f64) -> Result<()> {
    if seconds.abs() > 1e6 {
        return Err(Problem::limit(format!(
            "a character would start {seconds:e} s into its states, past the limit of ±1,000,000 s"
        )));
    }
    Ok(())
}

/// For the events of clips in one run, and for changes of state.
pub fn check_event_count(count: usize) -> Result<()> {
    if count > 10_000_000 {
        return Err(Problem::limit(
            "the scene passes the limit of 10,000,000 events of clips and states",
        )
        .help("shorten the time, or lower `speed` or `count`"));
    }
    Ok(())
}

/// The same, to be called for each one that is kept.
pub fn check_events(count: usize) -> Result<()> {
    /// With its row in a report, and the room of a list that doubles.
    const PER_EVENT: u64 = 600;
    if count.is_power_of_two() && count > 1 << 16 {
        check_room("keeping the events", PER_EVENT * count as u64)?;
    }
    check_event_count(count)
}

/// For a bake, and for any other run that has to step through its frames.
pub fn check_frames(frames: f64, nodes: usize) -> Result<()> {
    let count = if frames < 1e15 { format!("{frames}") } else { format!("{frames:.1e}") };
    let problem = if frames * nodes.max(1) as f64 > NODE_FRAMES as f64 {
        format!("{nodes} nodes for {count} frames pass the limit of 100,000,000 node-frames")
    } else if frames > FRAMES as f64 {
        format!("{count} frames pass the limit of 8,388,608, which 32-bit times can tell apart")
    } else {
        return Ok(());
    };
    Err(Problem::limit(problem).help(SHRINK))
}

/// Frames from 0 to `ceil(duration × fps)`, both included.
pub fn frame_count(duration: f64, fps: f64) -> f64 {
    // 1.1 s at 60 fps ends on frame 66, though in binary the product is a little more; and a clip's
    // duration was rounded to 32 bits.
    let exact = duration * fps;
    (exact - (exact * 2e-7).min(1e-3)).ceil() + 1.0
}

/// Refuses a scene that is sure to be too long to play through, before its crowds take any memory.
pub fn check_length(file: &SceneFile, files: &mut Files) -> Result<()> {
    let mut nodes = file.node.len();
    for table in &file.model {
        let (each, count) =
            (files.model_of(&table.file)?.rig().len() + 1, table.count.map_or(1, |count| count.0));
        nodes = nodes.saturating_add(each.saturating_mul(count));
        check_nodes(nodes).at(table.count.map_or(table.span, |count| count.span))?;
    }
    let times =
        file.key.iter().map(|key| key.time).chain(file.event.iter().map(|event| event.time));
    let last = times.flatten().max_by(|a, b| a.total_cmp(b));
    let Some(end) = file.duration.or(last).filter(|end| end.value > 0.0) else { return Ok(()) };
    check_frames(frame_count(end.value, file.fps.map_or(60.0, |fps| fps.value)), nodes).at(end.span)
}

/// A browser holds a page's numbers unpacked, at four bytes each.
pub fn check_page_numbers(numbers: usize) -> Result<()> {
    if numbers > 250_000_000 {
        return Err(Problem::limit(
            "the page would pass the limit of 250,000,000 changing numbers",
        )
        .help(SHRINK));
    }
    Ok(())
}

/// In base64 this much just fits the longest string that browsers have, even if it does not deflate.
pub fn check_page_bytes(bytes: usize) -> Result<()> {
    if bytes > 350 << 20 {
        return Err(Problem::limit(
            "the page would pass the limit of 350 MiB of meshes and motion",
        )
        .help(SHRINK));
    }
    // It grows by doubling, and is then copied and deflated.
    Ok(check_room("the page", 4 * bytes as u64)?)
}

pub fn check_baked_bytes(bytes: u64) -> Result<()> {
    if bytes > FILE_BYTES {
        return Err(Problem::limit("the baked file would pass the limit of 2 GiB").help(SHRINK));
    }
    Ok(())
}
