//! Files to rigs, clips and meshes, and back.
