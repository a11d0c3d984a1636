//! What `inspect` says of characters, in words.

use std::io::{self, Write};

use jointwise_assets::plumbing::printable;
use jointwise_scene::{
    AnimatorReport, CharacterReport, Inspection, LayerReport, PlayingReport, TransitionReport,
};

use super::inspect::rounded;

pub fn write(report: &Inspection, out: &mut dyn Write) -> io::Result<()> {
    report.animators.iter().try_for_each(|animator| write_animator(animator, out))?;
    report.characters.iter().try_for_each(|character| write_character(character, out))
}

fn write_animator(animator: &AnimatorReport, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\nanimator of `{}`", printable(&animator.model))?;
    for state in &animator.states {
        let (name, layer) = (printable(&state.name), printable(&state.layer));
        let clips = if state.clips.is_empty() { "nothing".into() } else { listed(&state.clips) };
        writeln!(out, "  state {name}, in {layer}, plays {clips}")?;
    }
    let AnimatorReport { parameters, triggers, events, .. } = animator;
    for (what, names) in [("parameters", parameters), ("triggers", triggers), ("events", events)] {
        if !names.is_empty() {
            writeln!(out, "  {what}: {}", listed(names))?;
        }
    }
    Ok(())
}

fn write_character(character: &CharacterReport, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\ncharacter `{}`", printable(&character.node))?;
    for (what, values) in [("parameter", &character.parameters), ("curve", &character.curves)] {
        for (name, &value) in values {
            writeln!(out, "  {what} {} = {}", printable(name), rounded(value, 4))?;
        }
    }
    character.layers.iter().try_for_each(|layer| write_layer(layer, out))
}

fn write_layer(layer: &LayerReport, out: &mut dyn Write) -> io::Result<()> {
    let Some(state) = &layer.state else { return Ok(()) };
    write!(out, "  layer {}: {}", printable(&layer.name), printable(state))?;
    if let Some(TransitionReport { from, reason, time, .. }) = &layer.last_transition {
        write!(out, ", from {} at {time:.3} s", printable(from))?;
        if !reason.is_empty() {
            write!(out, " when {}", printable(reason))?;
        }
    }
    writeln!(out)?;
    for PlayingReport { state, clip, time, phase, weight, .. } in &layer.playing {
        let (state, clip) = (printable(state), printable(clip));
        writeln!(
            out,
            "    {state} plays {clip} at {time:.3} s, phase {phase:.2}, weight {weight:.2}"
        )?;
    }
    Ok(())
}

fn listed(names: &[String]) -> String {
    printable(&names.join(", ")).to_string()
}
