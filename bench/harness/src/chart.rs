//! The rows that have a target, as bars on a logarithmic scale.

use harness::Row;

const LEFT: f64 = 150.0;
const DECADE_WIDTH: f64 = 200.0;
const ROW_HEIGHT: usize = 24;

fn x_of(ratio: f64) -> f64 {
    LEFT + DECADE_WIDTH * (ratio.clamp(0.25, 200.0) / 0.25).log10()
}

pub fn svg(rows: &[(Option<f64>, Row)]) -> String {
    let rows: Vec<(f64, &Row)> =
        rows.iter().filter_map(|(target, row)| Some(((*target)?, row))).collect();
    let (bottom, even) = (40 + rows.len() * ROW_HEIGHT, x_of(1.0));
    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 740 {}" font-family="sans-serif" font-size="13">"#,
            bottom + 26
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        r#"<text x="10" y="22">The peer's time over ours. A black mark is the target.</text>"#
            .into(),
    ];
    for ratio in [0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0] {
        let x = x_of(ratio);
        parts.push(format!(r#"<path d="M{x:.1} 34V{bottom}" stroke="gainsboro"/>"#));
        parts.push(format!(
            r#"<text x="{x:.1}" y="{}" text-anchor="middle">{ratio}×</text>"#,
            bottom + 16
        ));
    }
    for (index, (target, row)) in rows.into_iter().enumerate() {
        let (y, end, mark) = (40 + index * ROW_HEIGHT, x_of(row.ratio()), x_of(target));
        let colour = if row.ratio() >= target { "steelblue" } else { "darkorange" };
        let (baseline, label) = (y + 13, end.max(mark).max(even) + 6.0);
        parts.push(format!(r#"<text x="10" y="{baseline}">{}</text>"#, row.name));
        parts.push(format!(r#"<path d="M{even:.1} {y}H{end:.1}v16H{even:.1}z" fill="{colour}"/>"#));
        parts.push(format!(
            r#"<path d="M{mark:.1} {}v20" stroke="black" stroke-width="2"/>"#,
            y - 2
        ));
        parts.push(format!(r#"<text x="{label:.1}" y="{baseline}">{:.2}</text>"#, row.ratio()));
    }
    parts.join("\n") + "\n</svg>\n"
}
