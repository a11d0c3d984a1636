//! The ids of a character's parameters, triggers, states, events and curves, and their names.

use super::character::Character;

macro_rules! named {
    ($what:literal, $Id:ident, $find:ident, $name:ident, $all:ident, $($names:ident).+) => {
        #[doc = concat!("Names ", $what, " of a [`Character`].")]
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $Id(pub(super) u32);

        impl $Id {
            /// Its place among those of its character, from 0.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Character {
            #[doc = concat!("The id of ", $what, " called `name`.")]
            pub fn $find(&self, name: &str) -> Option<$Id> {
                self.0.$($names).+.find(name).map($Id)
            }

            /// Its name, if this character has it.
            pub fn $name(&self, id: $Id) -> Option<&str> {
                self.0.$($names).+.name(id.0)
            }

            #[doc = concat!("Each [`", stringify!($Id), "`], in order.")]
            pub fn $all(&self) -> impl Iterator<Item = $Id> + use<> {
                (0..self.0.$($names).+.len() as u32).map($Id)
            }
        }
    };
}

named!("a parameter", ParameterId, parameter, parameter_name, parameters, machine.parameters);
named!("a trigger", TriggerId, trigger, trigger_name, triggers, machine.triggers);
named!("a state", StateId, state, state_name, states, machine.state_names);
named!("an event", EventId, event, event_name, events, cues.event_names);
named!("a curve", CurveId, curve, curve_name, curves, cues.curve_names);
named!("an animation layer", LayerId, layer, layer_name, layers, layer_names);

impl LayerId {
    /// The layer under all others, called `base`. It blends from the rest pose.
    pub const BASE: Self = Self(0);
}
