// Colours are linear until a surface's last line. Those of lines and fans are sRGB throughout.

import { ROW } from "./gl.js";

const HEADER = `#version 300 es
precision highp float;
precision highp int;
precision highp sampler2D;
precision highp sampler2DShadow;
`;

const SHADOW = `
uniform sampler2DShadow shadow;
uniform mat4 toSun;
uniform float shadowTexel;

float sunlight(vec3 point, vec3 normal) {
  vec3 at = (toSun * vec4(point + normal * 2.0 * shadowTexel, 1.0)).xyz * 0.5 + 0.5;
  vec2 fromMiddle = abs(at.xy - 0.5);
  float outside = smoothstep(0.46, 0.5, max(fromMiddle.x, fromMiddle.y));
  if (outside >= 1.0) return 1.0;
  at.z = min(at.z - 2e-4, 1.0);
  vec3 gap = vec3(0.75, -0.75, 0.0) / float(textureSize(shadow, 0).x);
  float lit = textureLod(shadow, at + gap.xxz, 0.0) + textureLod(shadow, at + gap.xyz, 0.0)
    + textureLod(shadow, at + gap.yxz, 0.0) + textureLod(shadow, at + gap.yyz, 0.0);
  return mix(lit / 4.0, 1.0, outside);
}
`;

// Each copy has a record: a tint, three rows for each joint, and its morph weights.
const SURFACE_VERTEX = `${HEADER}
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) in vec4 color;
layout(location = 4) in vec4 joints;
layout(location = 5) in vec4 weights;
uniform mat4 toClip;
uniform sampler2D records, morphs;
uniform int firstRecord, jointCount, morphCount, vertexCount;
out vec3 point, outward;
out vec2 imageAt;
out vec4 paint;
flat out float handedness;

vec4 item(sampler2D list, int index) {
  return texelFetch(list, ivec2(index % ${ROW}, index / ${ROW}), 0);
}

mat3x4 joint(int record, float index) {
  int at = record + 1 + 3 * min(int(index), jointCount - 1);
  return mat3x4(item(records, at), item(records, at + 1), item(records, at + 2));
}

void main() {
  int record = firstRecord + gl_InstanceID * (1 + 3 * jointCount + (morphCount + 3) / 4);
  vec3 at = position, facing = normal;
  for (int i = 0; i < morphCount; i++) {
    float weight = item(records, record + 1 + 3 * jointCount + i / 4)[i % 4];
    if (weight == 0.0) continue;
    int offsets = 2 * (i * vertexCount + gl_VertexID);
    at += weight * item(morphs, offsets).xyz;
    facing += weight * item(morphs, offsets + 1).xyz;
  }
  mat3x4 rows = joint(record, joints.x) * weights.x;
  if (weights.y > 0.0) rows += joint(record, joints.y) * weights.y;
  if (weights.z > 0.0) rows += joint(record, joints.z) * weights.z;
  if (weights.w > 0.0) rows += joint(record, joints.w) * weights.w;
  point = vec4(at, 1.0) * rows;

  // Cofactors carry a normal through shear. Scaling first keeps them in range, whatever the units.
  float size = max(length(rows[0].xyz) + length(rows[1].xyz) + length(rows[2].xyz), 1e-30);
  vec3 x = rows[0].xyz / size, y = rows[1].xyz / size, z = rows[2].xyz / size;
  handedness = dot(x, cross(y, z)) < 0.0 ? -1.0 : 1.0;
  outward = handedness * facing * mat3(cross(y, z), cross(z, x), cross(x, y));
  outward /= max(length(outward), 1e-20);

  imageAt = uv;
  paint = color * item(records, record);
  gl_Position = toClip * vec4(point, 1.0);
}`;

const PAINT = `
in vec2 imageAt;
in vec4 paint;
uniform sampler2D image;
uniform float cutoff;
`;

export const SURFACE = {
  vertex: SURFACE_VERTEX,
  fragment: `${HEADER}${SHADOW}${PAINT}
in vec3 point, outward;
flat in float handedness;
uniform vec3 eye, sun, zenith;
uniform float metallic, roughness, blend, doubleSided, viewSize;
out vec4 result;

void main() {
  vec4 base = paint * texture(image, imageAt);
  vec3 toEye = (eye - point) / viewSize;
  vec3 face = cross(normalize(dFdx(toEye)), normalize(dFdy(toEye)));
  // A mirror reverses the winding, so culling cannot tell the back of a mirrored copy.
  float side = gl_FrontFacing ? handedness : -handedness;
  if (base.a < cutoff || side + doubleSided < 0.0) discard;
  vec3 normal = normalize(dot(outward, outward) > 1e-6 ? outward * side : face);
  toEye = normalize(toEye);
  float direct = max(dot(normal, sun), 0.0) * sunlight(point, normal);
  vec3 ambient = mix(vec3(0.2, 0.19, 0.18), vec3(0.36, 0.39, 0.44), dot(normal, zenith) * 0.5 + 0.5);
  ambient += 0.16 * max(dot(normal, toEye), 0.0);
  float gloss = exp2(9.0 - 8.0 * roughness);
  float glint = pow(max(dot(normal, normalize(sun + toEye)), 1e-6), gloss) * min(0.5 + gloss / 16.0, 6.0);
  vec3 lit = base.rgb * (ambient + vec3(0.66, 0.62, 0.55) * direct * (1.0 - 0.4 * metallic));
  lit += mix(vec3(0.04), 0.3 * base.rgb, metallic) * glint * direct;
  result = vec4(pow(max(lit, 0.0), vec3(1.0 / 2.2)), mix(1.0, base.a, blend));
}`,
};

export const SHADOW_CASTER = {
  vertex: SURFACE_VERTEX,
  fragment: `${HEADER}${PAINT}
void main() {
  if (cutoff > 0.0 && paint.a * textureLod(image, imageAt, 0.0).a < cutoff) discard;
}`,
};

export const GROUND = {
  vertex: `${HEADER}
uniform mat4 toClip;
uniform vec3 middle, zenith;
uniform float radius;
out vec2 offset;
out vec3 point;

void main() {
  offset = radius * (vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0);
  point = middle + vec3(offset.x, offset.y * zenith.zy);
  gl_Position = toClip * vec4(point, 1.0);
}`,
  fragment: `${HEADER}${SHADOW}
in vec2 offset;
in vec3 point;
uniform vec3 zenith, sky;
uniform float radius, cell, fineness;
out vec4 result;

// How much of a pixel is on a line along x, and on one along z.
vec2 onLine(vec2 away, vec2 pixel) {
  return 1.0 - min(abs(away) / pixel, 1.0);
}

float grid(vec2 at, vec2 pixel, float size) {
  vec2 lines = onLine((fract(at / size + 0.5) - 0.5) * size, pixel) * (1.0 - smoothstep(0.05, 0.4, pixel / size));
  return max(lines.x, lines.y);
}

void main() {
  vec2 at = vec2(point.x, dot(point.yz, zenith.zy)), pixel = fwidth(offset);
  float ink = max(0.07 * fineness * grid(at, pixel, cell), mix(0.07, 0.15, fineness) * grid(at, pixel, 10.0 * cell));
  vec3 color = vec3(0.8, 0.82, 0.85) * (1.0 - max(ink, 0.15 * grid(at, pixel, 100.0 * cell)));
  vec2 axes = 0.55 * onLine(at, pixel);
  color = mix(mix(color, mix(vec3(0.2, 0.4, 0.85), vec3(0.2, 0.6, 0.25), zenith.z), axes.x), vec3(0.85, 0.25, 0.25), axes.y);
  color *= mix(0.76, 1.0, sunlight(point, zenith));
  result = vec4(mix(color, sky, smoothstep(0.1, 1.0, length(offset / radius))), 1.0);
}`,
};

// A segment is a quad on the screen, with round ends. One of no length is a dot.
export const LINE = {
  vertex: `${HEADER}
layout(location = 0) in vec3 start;
layout(location = 1) in vec4 endAndWidth;
layout(location = 2) in vec4 color;
uniform mat4 toClip;
uniform vec2 screen;
out vec2 at;
flat out vec2 size;
flat out vec4 paint;

void main() {
  vec4 a = toClip * vec4(start, 1.0), b = toClip * vec4(endAndWidth.xyz, 1.0);
  float pastNearA = a.z + a.w, pastNearB = b.z + b.w;
  if (min(pastNearA, pastNearB) < 0.0) {
    vec4 cut = mix(a, b, pastNearA / (pastNearA - pastNearB));
    if (pastNearA < 0.0) a = cut; else b = cut;
  }
  vec2 from = a.xy / a.w * screen / 2.0, to = b.xy / b.w * screen / 2.0;
  size = vec2(distance(from, to), endAndWidth.w / 2.0);
  vec2 along = size.x > 1e-3 ? (to - from) / size.x : vec2(1.0, 0.0);
  vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
  at = vec2(corner.x * size.x, 0.0) + (corner * 2.0 - 1.0) * (size.y + 1.0);
  vec2 pixel = from + along * at.x + vec2(-along.y, along.x) * at.y;
  paint = color;
  float depth = clamp(mix(a.z / a.w, b.z / b.w, corner.x), -1.0, 1.0);
  gl_Position = vec4(pixel * 2.0 / screen, max(pastNearA, pastNearB) < 0.0 ? 2.0 : depth, 1.0);
}`,
  fragment: `${HEADER}
in vec2 at;
flat in vec2 size;
flat in vec4 paint;
out vec4 result;

void main() {
  float away = length(vec2(at.x - clamp(at.x, 0.0, size.x), at.y));
  result = vec4(paint.rgb, paint.a * clamp(size.y + 0.5 - away, 0.0, 1.0));
}`,
};

export const FAN = {
  vertex: `${HEADER}
layout(location = 0) in vec3 position;
layout(location = 1) in vec4 color;
uniform mat4 toClip;
out vec4 paint;

void main() {
  paint = color;
  gl_Position = toClip * vec4(position, 1.0);
}`,
  fragment: `${HEADER}
in vec4 paint;
out vec4 result;

void main() {
  result = paint;
}`,
};
